package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mapsql/compiler"
	"mapsql/internal/script"
)

// scriptChoice is the value of --script, which is empty by default. It implements pflag.Value.
type scriptChoice string

const (
	primaryScript  scriptChoice = "primary"
	fallbackScript scriptChoice = "fallback"
)

var scriptChoices = []string{string(primaryScript), string(fallbackScript)}

func (c *scriptChoice) String() string { return string(*c) }

func (*scriptChoice) Type() string { return "string" }

func (c *scriptChoice) Set(name string) error {
	if name = strings.ToLower(name); !slices.Contains(scriptChoices, name) {
		return errors.New("the script must be primary or fallback")
	}
	*c = scriptChoice(name)
	return nil
}

// selectScript returns the chosen script, by default the primary one. A job with one script returns it for every choice.
func (c *scriptChoice) selectScript(scripts compiler.Scripts) *script.Script {
	if *c == fallbackScript {
		return scripts.Fallback()
	}
	return scripts.Primary()
}

// getScriptName returns the value of --script that selects s, or "" if s is the only script of its job.
func getScriptName(s *script.Script) scriptChoice {
	switch {
	case s.Primary:
		return primaryScript
	case s.Fallback:
		return fallbackScript
	}
	return ""
}

func (a *app) addScriptFlag(command *cobra.Command) {
	command.Flags().Var(&a.script, "script", "use only `SCRIPT`: primary, which run tries first, or fallback")
	_ = command.RegisterFlagCompletionFunc("script", cobra.FixedCompletions(scriptChoices, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}
