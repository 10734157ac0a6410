package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/foray/foray/internal/app/settings"
	"github.com/foray/foray/internal/config/process"
)

// The headings under which the help lists the settings of a process.
const (
	processSection = "This process"
	storeSection   = "Where runs are kept"
)

// storeFlags adds the settings of a command that reaches stored runs.
func storeFlags(f *pflag.FlagSet, s *settings.Settings) {
	section(f, processSection, s.CommonFlags)
	section(f, storeSection, s.StoreFlags)
}

// remoteFlags adds --server and --token.
func remoteFlags(f *pflag.FlagSet, s *settings.Settings) { section(f, storeSection, s.RemoteFlags) }

// inPool adds --pool to a command, and checks it before the command runs.
func inPool(inv *invocation, cmd *cobra.Command, usage string) {
	cmd.Flags().StringVar(&inv.settings.Fleet.Pool, "pool", "default", usage)
	cmd.PreRunE = func(*cobra.Command, []string) error { return checkPool(inv.settings.Fleet.Pool) }
}

func checkPool(name string) error {
	if !process.PoolName.MatchString(name) {
		return badf("--pool %.80q: use up to 40 letters, digits and dashes", name)
	}
	return nil
}

// workFlags adds the settings of a command that does research.
func workFlags(f *pflag.FlagSet, s *settings.Settings) {
	section(f, "Models", s.Models.Flags)
	section(f, "Fetching and web search", s.SourceFlags)
	section(f, processSection, s.WorkFlags)
	storeFlags(f, s)
}

// daemonFlags adds the settings of a long-lived process, which logs more than a command does.
func daemonFlags(f *pflag.FlagSet, s *settings.Settings) {
	workFlags(f, s)
	f.Lookup("log-level").DefValue = daemonLogLevel
}

const daemonLogLevel = "info"

// useDaemonLogLevel applies the default that daemonFlags shows. All commands
// share one variable for the level, so registering it cannot.
func useDaemonLogLevel(f *pflag.FlagSet, s *settings.Settings) {
	if !f.Changed("log-level") {
		s.Logs.Level = daemonLogLevel
	}
}
