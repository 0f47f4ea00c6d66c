package cli

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/schema"
)

func (a *app) completionCommand() *cobra.Command {
	command := &cobra.Command{
		Use:       "completion bash|zsh|fish|powershell",
		Short:     "Write a shell's completion script",
		Example:   "  source <(stb completion bash)",
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
	}
	return a.command(command, func(_ context.Context, args []string) error {
		script, err := completionScript(command.Root(), args[0])
		if err != nil {
			return err
		}
		return a.output.Show(view.Text(script))
	})
}

func completionScript(root *cobra.Command, shell string) (_ string, err error) {
	var script strings.Builder
	switch shell {
	case "bash":
		err = root.GenBashCompletionV2(&script, true)
	case "zsh":
		err = root.GenZshCompletion(&script)
	case "fish":
		err = root.GenFishCompletion(&script, true)
	default:
		err = root.GenPowerShellCompletionWithDesc(&script)
	}
	return script.String(), err
}

func completeFlag(command *cobra.Command, flag string, complete cobra.CompletionFunc) {
	if err := command.RegisterFlagCompletionFunc(flag, complete); err != nil {
		panic(err) // The flag is misspelt in this package, and every command would show it.
	}
}

// completeFromProject offers names from as much of the project as can be read. It starts nothing.
func (a *app) completeFromProject(names func(*schema.Project) []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
		if p, err := a.findProject(); err == nil {
			if declared, _ := schema.Load(p.files(), a.loadOptions()); declared != nil {
				offers = names(declared)
			}
		}
		unfit := func(name string) bool {
			return !strings.HasPrefix(name, typed) || strings.ContainsFunc(name, unicode.IsControl)
		}
		return slices.DeleteFunc(offers, unfit), cobra.ShellCompDirectiveNoFileComp
	}
}

func targetNames(declared *schema.Project) []string { return declared.Targets }

func modelSelectors(declared *schema.Project) []string {
	selectors := []string{"changed"}
	for _, model := range declared.Models {
		selectors = append(selectors, model.Name)
	}
	for _, pipeline := range declared.Pipelines {
		selectors = append(selectors, "pipeline:"+pipeline.Name)
	}
	return selectors
}

func auditSelectors(declared *schema.Project) []string {
	selectors := modelSelectors(declared)
	for _, audit := range declared.Audits {
		selectors = append(selectors, audit.Name)
	}
	return selectors
}
