//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
)

// withoutServer gives the reason for each command that is not tried with --server.
var withoutServer = map[string]string{
	"serve":      "it is the server",
	"worker":     "it speaks only to the bus",
	"doctor":     "it tests this process's own settings",
	"demo":       "it serves its sites on this machine's loopback",
	"eval":       "it reads or serves this machine's documents",
	"read":       "it shows what this process would extract, and stores nothing",
	"init":       "it only writes a file",
	"schedule":   "it only prints the help of its commands",
	"study":      "it only prints the help of its commands",
	"version":    "it is about this program",
	"help":       "it is about this program",
	"completion": "it only prints a script",
}

// serverStep is one use of a command. Each step builds on those before it.
type serverStep struct {
	command string
	args    []any
	exit    int
	says    string
}

func serverSteps(study []string, site string) []serverStep {
	return []serverStep{
		{"workers", nil, 0, "summarize"},
		{"run", []any{"--id", "one", study}, 0, "Run one is complete"},
		{"list", nil, 0, "complete"},
		{"status", []any{"last"}, 0, "by ann"},
		{"trace", []any{"one"}, 0, "invoke_agent search"},
		{"verify", []any{"one"}, 0, "1 of 1 quote"},
		{"export", []any{"one", "--out", "again"}, 0, "again/report.html"},
		{"usage", []any{"--by", "user"}, 0, "ann"},
		{"fork", []any{"one", "--id", "two", "--aspect", topics[1].question, "--review-plan"}, 4, "To approve"},
		{"waits", nil, 0, "w1"},
		{"steer", []any{"two", "Mind the clinics"}, 0, "Added to the goal"},
		{"pause", []any{"two"}, 0, "is paused"},
		{"approve", []any{"two"}, 0, "Approved the plan"},
		{"resume", []any{"two"}, 0, "Run two is complete"},
		{"diff", []any{"one", "two", "--json"}, 0, `"changes"`},
		{"audit", []any{"two", "--no-calls", "--who", "ann"}, 0, "Mind the clinics"},

		{"run", []any{"Is Acme fit?", "--id", "three", "--source", site}, 4, "Fit in what way?"},
		{"answer", []any{"three", "2"}, 0, `with "security"`},
		{"run", []any{"--id", "four", "--review-plan", study}, 4, "To approve"},
		{"reject", []any{"four"}, 0, "Rejected the plan"},
		{"run", []any{"--id", "five", "--review-plan", study}, 4, "To approve"},
		{"delete", []any{"five", "--yes"}, 2, "has not ended"},
		{"cancel", []any{"five"}, 0, "is cancelled"},
		{"delete", []any{"five"}, 2, "add --yes"},
		{"delete", []any{"five", "--yes"}, 0, "Run five is deleted"},
		{"status", []any{"five"}, 2, "there is no run"},

		{"pin", []any{"one", "Acme", topics[0].question, "$9"}, 0, "Pinned Acme"},
		{"memory", nil, 0, "Acme"},
		{"memory list", []any{"acme"}, 0, "pinned by ann"},
		{"memory forget", []any{"acme"}, 2, "only an admin"},
		{"memory forget", []any{"acme", "--token", "ops-secret"}, 0, "Forgot 1 subject"},

		{"schedule add", []any{"weekly", "--cron", "@yearly", study}, 0, "Saved weekly"},
		{"schedule list", nil, 0, "ann"},
		{"schedule remove", []any{"weekly"}, 0, "Removed weekly"},
		{"study add", []any{"rivals", "--from", "one", "--cron", "0 8 1 1 *"}, 0, "Saved rivals"},
		{"study run", []any{"rivals", "--id", "six"}, 0, "since one"},
		{"study pause", []any{"rivals"}, 0, "Paused"},
		{"study list", nil, 0, "paused"},
		{"study resume", []any{"rivals"}, 0, "next time"},
		{"study address", []any{"rivals", "--off"}, 0, "no address"},
		{"study show", []any{"rivals"}, 0, "six"},
		{"history", []any{"rivals", "acme"}, 0, topics[0].question},
		{"study remove", []any{"rivals"}, 0, "Removed rivals"},

		{"people", []any{"--token", "ops-secret"}, 0, "ann"},
		{"people sign-out", []any{"ann"}, 0, "session"},
		{"people remove", []any{"ops"}, 2, "only an admin"},
		// With no input it only connects. TestMCPOfADeploymentActsForTheToken calls its tools.
		{"mcp", nil, 0, ""},
	}
}

func TestEachCommandIsTriedWithAServerOrExcused(t *testing.T) {
	t.Parallel()
	steps := serverSteps(nil, "")
	commands := listCommands(newDesk(t))
	for _, command := range commands {
		tried := slices.ContainsFunc(steps, func(s serverStep) bool { return s.command == command })
		if excused := withoutServer[command] != ""; tried == excused {
			t.Errorf("foray %s must be in either serverSteps or withoutServer", command)
		}
	}
	for command := range withoutServer {
		if !slices.Contains(commands, command) {
			t.Errorf("withoutServer has %q, which is no command", command)
		}
	}
}

var (
	commandSection = regexp.MustCompile(`(?m)^[A-Z][\w ]*:\n(?:  [a-z-]+ +[A-Z].*\n)+`)
	commandLine    = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*) `)
)

// listCommands returns the commands that the help lists below a path, and theirs in turn.
func listCommands(d desk, path ...string) (commands []string) {
	help := d.run(0, path, "--help").stdout.String()
	for _, section := range commandSection.FindAllString(help, -1) {
		if strings.HasPrefix(section, "Usage:") || strings.HasPrefix(section, "Examples:") {
			continue
		}
		for _, match := range commandLine.FindAllStringSubmatch(section, -1) {
			command := append(slices.Clone(path), match[1])
			commands = append(commands, strings.Join(command, " "))
			if match[1] != "completion" { // its commands are the shells
				commands = append(commands, listCommands(d, command...)...)
			}
		}
	}
	return commands
}

func TestCommandsNeedOnlyAServerAndAToken(t *testing.T) {
	t.Parallel()
	m := newModel(t, when(planning, asksInWhatWay, demomodel.Reader()))
	f := planDeployment(newDesk(t), 0, append(m.flags(), "--allow-private")...)
	f.add("serve", "--token", "ann:run:ann-secret", "--token", "ops:admin:ops-secret").ready()
	ann := newDesk(t).with("FORAY_TOKEN=ann-secret")
	vendors := newMarket(t, 1)
	for _, step := range serverSteps(slices.Concat(vendors.subjects(), aspects(1)), vendors[0].url) {
		args := append([]any{strings.Fields(step.command), "--server", "http://" + f.front.addr}, step.args...)
		ann.run(step.exit, args...).says(step.says)
		if _, err := os.Stat(filepath.Join(ann.dir, ".local")); err == nil {
			t.Fatalf("foray %s made a data folder on the user's machine", step.command)
		}
	}
}
