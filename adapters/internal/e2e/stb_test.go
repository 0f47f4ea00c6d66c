package e2e

import (
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

// outcome is how a run of stb ended.
type outcome struct {
	stdout, stderr string
	code           int
}

func (o outcome) String() string { return o.stdout + o.stderr }

// applied is what the tests read of `stb apply --json`.
type applied struct {
	Status string
	Models []struct{ Name, State, Delivery, Reason string }
}

// planned is what the tests read of `stb plan --json`.
type planned struct {
	Models   []struct{ Name, Change string }
	Orphans  []struct{ Name string }
	Warnings []struct{ Summary string }
}

// command writes the project's files and prepares a run of stb in its folder.
func (p *project) command(args ...string) *exec.Cmd {
	p.t.Helper()
	p.write()
	cmd := exec.CommandContext(p.t.Context(), filepath.Join(testbed.Bin(p.t), "stb"), args...)
	cmd.Dir = p.dir
	cmd.Env = append(cmd.Environ(), passwordVariable+"="+p.server.Password)
	cmd.Env = append(cmd.Env, p.env...)
	return cmd
}

func (p *project) stb(args ...string) outcome {
	p.t.Helper()
	var stdout, stderr strings.Builder
	cmd := p.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if _, ran := errors.AsType[*exec.ExitError](err); !ran {
		must(p.t, err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// succeed runs a command that must succeed, and decodes its JSON.
func succeed[T any](p *project, args ...string) (document T) {
	p.t.Helper()
	out := p.stb(append(args, "--json")...)
	if out.code != 0 {
		p.t.Fatalf("stb %q exits %d:\n%s", args, out.code, out)
	}
	must(p.t, json.Unmarshal([]byte(out.stdout), &document))
	return document
}

func (p *project) plan(flags ...string) planned {
	p.t.Helper()
	return succeed[planned](p, append([]string{"plan"}, flags...)...)
}

// apply rebuilds what the selectors name, or with none, every model.
func (p *project) apply(selectors ...string) applied {
	p.t.Helper()
	args := []string{"apply", "--auto-approve"}
	for _, selector := range selectors {
		args = append(args, "--select", selector)
	}
	result := succeed[applied](p, args...)
	if result.Status != "succeeded" || len(result.Models) == 0 {
		p.t.Fatalf("apply %q gives %+v, want it to succeed with some models", selectors, result)
	}
	return result
}

// applyExactly applies, and requires every rebuilt model to be reported exact.
func (p *project) applyExactly(selectors ...string) applied {
	p.t.Helper()
	result := p.apply(selectors...)
	for _, m := range result.Models {
		if m.State != "live" || m.Delivery != "exact" {
			p.t.Errorf("apply %q reports %+v, want it live and exact", selectors, m)
		}
	}
	return result
}

// refuse requires an apply to fail with a message that holds each phrase, and
// to leave the server as it was.
func (p *project) refuse(phrases ...string) outcome {
	p.t.Helper()
	before := p.catalog()
	out := p.stb("apply", "--auto-approve")
	if out.code != 1 {
		p.t.Errorf("apply exits %d, want 1:\n%s", out.code, out)
	}
	message := strings.Join(strings.Fields(out.stderr), " ")
	for _, phrase := range phrases {
		if !strings.Contains(message, phrase) {
			p.t.Errorf("the refusal lacks %q:\n%s", phrase, out)
		}
	}
	p.requireCatalog(before)
	return out
}
