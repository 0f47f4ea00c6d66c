package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/term"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/core"
)

// ask puts a question on the terminal and returns the line typed in answer,
// which is empty if the input ends first.
func (a *app) ask(ctx context.Context, question string) (string, error) {
	a.output.Ask(question)
	return a.readLine(ctx)
}

// confirm asks a question that only "yes" answers.
func (a *app) confirm(ctx context.Context, question string) error {
	answer, err := a.ask(ctx, question+` Only "yes" goes ahead: `)
	if err == nil && strings.TrimSpace(answer) != "yes" {
		return errors.New("the plan was not approved, so nothing was changed")
	}
	return err
}

// readLine returns a line of standard input without its ending.
func (a *app) readLine(ctx context.Context) (string, error) {
	line, err := interruptibly(ctx, func() (string, error) { return a.stdin.ReadString('\n') })
	if err != nil && !errors.Is(err, io.EOF) {
		return "", fmt.Errorf("read the answer: %w", err)
	}
	return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), nil
}

// interruptibly returns when read does or ctx ends. A read of a terminal cannot
// be cancelled, so it is then left to end with the process.
func interruptibly(ctx context.Context, read func() (string, error)) (string, error) {
	type reply struct {
		text string
		err  error
	}
	replies := make(chan reply, 1)
	go func() {
		text, err := read()
		replies <- reply{text, err}
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case r := <-replies:
		return r.text, r.err
	}
}

// readPassword takes a password from the terminal, unseen and twice, or else
// from the first line of standard input. It asks only one who may use it.
func (a *app) readPassword(ctx context.Context, accounts core.Accounts, question string) (string, error) {
	if err := accounts.MayManage(ctx); err != nil {
		return "", err
	}
	if !view.IsTerminal(a.process.Stdin) {
		return a.readLine(ctx)
	}
	fd := int(a.process.Stdin.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(fd, state) }() // after an interrupt, the echo would stay off
	var typed [2]string
	for i, prompt := range []string{question, "The same again: "} {
		a.output.Ask(prompt)
		typed[i], err = interruptibly(ctx, func() (string, error) {
			password, err := term.ReadPassword(fd)
			return string(password), err
		})
		if err != nil || typed[i] == "" {
			break
		}
	}
	a.output.Notify("\n")
	if err == nil && typed[0] != typed[1] {
		err = errors.New("the two passwords differ, so nothing was changed")
	}
	return typed[0], err
}
