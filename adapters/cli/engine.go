package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/adapters/engine"
	"github.com/streambuild/stb/ports/plugin"
)

func (a *app) engineCommand() *cobra.Command {
	// Each subcommand ends by showing the state in which it leaves the engine.
	subcommand := func(use, short string, work func(context.Context, project) (engine.Status, error)) *cobra.Command {
		return a.command(&cobra.Command{Use: use, Short: short}, a.inProject(func(ctx context.Context, p project) error {
			s, err := work(ctx, p)
			if err != nil {
				return err
			}
			return a.output.Show(view.Engine{
				Running: s.Running, Address: s.Address, HTTPAddress: s.HTTPAddress, Username: s.Username, Password: s.Password,
			})
		}))
	}
	return a.group("engine", "Control the project's embedded ClickHouse",
		subcommand("start", "Start the engine, unless it runs", a.startEngine),
		subcommand("stop", "Stop the engine; its data stays", a.stopEngine),
		subcommand("status", "Say whether the engine runs, and how to connect", a.engineStatus),
	)
}

func (a *app) engine(p project) Engine {
	return a.process.NewEngine(p.path(stateDir+"/engine"), a.output.Notify)
}

func (a *app) startEngine(ctx context.Context, p project) (engine.Status, error) {
	if err := p.makeStateDir(); err != nil {
		return engine.Status{}, err
	}
	return a.engine(p).Start(ctx)
}

func (a *app) stopEngine(ctx context.Context, p project) (engine.Status, error) {
	return engine.Status{}, a.engine(p).Stop(ctx)
}

func (a *app) engineStatus(ctx context.Context, p project) (engine.Status, error) {
	return a.engine(p).Status(ctx)
}

// embeddedWarehouse starts the engine, and returns the warehouse block that reaches it.
func (a *app) embeddedWarehouse(ctx context.Context, p project) (plugin.Config, error) {
	status, err := a.startEngine(ctx, p)
	if err != nil {
		return plugin.Config{}, err
	}
	return plugin.Config{Dir: string(p), Values: map[string]plugin.Value{
		"address":  plugin.String(status.Address),
		"username": plugin.String(status.Username),
		"password": plugin.String(status.Password),
	}}, nil
}
