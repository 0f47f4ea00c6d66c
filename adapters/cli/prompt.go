package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// ask puts a question on the terminal and returns the line typed in answer,
// which is empty if the input ends first.
func (a *app) ask(ctx context.Context, question string) (string, error) {
	type reply struct {
		line string
		err  error
	}
	a.output.Ask(question)
	replies := make(chan reply, 1)
	// A read of a terminal cannot be cancelled, so after an interrupt it is left to end with the process.
	go func() {
		line, err := bufio.NewReader(a.process.Stdin).ReadString('\n')
		replies <- reply{line, err}
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case r := <-replies:
		if errors.Is(r.err, io.EOF) {
			a.output.Notify("\n")
			return "", nil
		}
		if r.err != nil {
			return "", fmt.Errorf("read the answer: %w", r.err)
		}
		return strings.TrimSpace(r.line), nil
	}
}
