// Package cli is foray's command line. A command reads its arguments, calls the
// service through a door, and prints. Package app wires the process behind it.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/app"
	"github.com/foray/foray/internal/app/settings"
	"github.com/foray/foray/internal/runtime/build"
	"github.com/foray/foray/internal/runtime/headroom"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Exit codes.
const (
	exitFailed      = 1
	exitBadInput    = 2
	exitPartial     = 3
	exitWaiting     = 4
	exitInterrupted = 130
)

// exit ends a command with a code, and with a message if err is not nil.
type exit struct {
	code int
	err  error
}

func (e exit) Error() string { return fmt.Sprint(e.err) }

// bad marks an error as the user's to mend. It leaves nil alone.
func bad(err error) error {
	if err == nil {
		return nil
	}
	return exit{exitBadInput, err}
}

func badf(format string, args ...any) error { return bad(fmt.Errorf(format, args...)) }

// invocation is what every command is given.
type invocation struct {
	*console
	settings *settings.Settings
	process  *app.Process
	// started is set once the arguments have been accepted.
	started bool
}

func newInvocation(stdout, stderr io.Writer) *invocation {
	inv := &invocation{console: &console{out: stdout, errOut: stderr}, settings: &settings.Settings{}}
	inv.process = &app.Process{Settings: inv.settings, Stderr: stderr, Say: inv.say}
	return inv
}

// Main runs a command, and returns the exit code. Ending ctx interrupts it.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	headroom.LimitRuntime()
	inv := newInvocation(stdout, stderr)
	root := rootCommand(inv)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	inv.process.Close()
	e, coded := errors.AsType[exit](err)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil && (!coded || e.err != nil):
		return exitInterrupted
	case coded && e.err != nil:
		e.err = err // with what was added around it
	case coded:
	case service.Refused(err):
		e = exit{exitBadInput, err}
	case !inv.started:
		e = exit{exitBadInput, fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())}
	default:
		e = exit{exitFailed, err}
	}
	if e.err != nil {
		inv.sayf("foray: %s", e.err)
	}
	return e.code
}

// command makes one of foray's commands.
type command func(*invocation) *cobra.Command

// groups lists the commands as the help does.
var groups = []struct {
	title    string
	commands []command
}{
	{"Research", []command{demoCommand, runCommand, initCommand, resumeCommand, forkCommand}},
	{"Saved studies", []command{studyCommand, historyCommand, scheduleCommand}},
	{"Runs", []command{
		listCommand, statusCommand, pauseCommand, steerCommand, cancelCommand, deleteCommand, traceCommand, auditCommand,
	}},
	{"Reviews", []command{waitsCommand, approveCommand, rejectCommand, answerCommand}},
	{"Results", []command{exportCommand, diffCommand, verifyCommand, pinCommand, memoryCommand}},
	{"Operating", []command{
		serveCommand, peopleCommand, workerCommand, workersCommand, mcpCommand, usageCommand, doctorCommand, evalCommand,
		readCommand,
	}},
}

func rootCommand(inv *invocation) *cobra.Command {
	root := &cobra.Command{
		Use:   "foray",
		Short: "Research in which every statement opens onto its evidence",
		Long: "Foray turns a goal, or a list of competitors and questions, into a report in which\n" +
			"every statement opens onto the page that says it. Try: foray demo\n\n" +
			"Every flag also reads FORAY_<NAME> from the environment.",
		Version: build.Version(), SilenceUsage: true, SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			inv.started = true
			return bad(inv.settings.Settle(cmd.Flags()))
		},
	}
	for _, group := range groups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, makeCommand := range group.commands {
			cmd := makeCommand(inv)
			cmd.GroupID = group.title
			for _, c := range append(slices.Clone(cmd.Commands()), cmd) {
				c.Flags().SortFlags = false
			}
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(versionCommand(inv))
	useSections(root)
	return root
}

func versionCommand(inv *invocation) *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			inv.printf("foray %s (data format %d, %s, %s/%s)\n",
				build.Version(), forayv1.Format, runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}

// takes checks the number of arguments, naming them when it is wrong.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("usage: %s %s, with quotes around text that has spaces", cmd.Parent().CommandPath(), cmd.Use)
		}
		return nil
	}
}
