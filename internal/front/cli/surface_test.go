package cli

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/foray/foray/internal/app/settings"
	"github.com/foray/foray/internal/testenv"
)

var freeze = flag.String("freeze", "", "record the surface as that of this `release`; see compat/freeze.sh")

const (
	repository = "../../.."
	keepIt     = "Programs rely on it: bring it back, with the new form beside it (docs/operator/compatibility.md). " +
		"If that version is not tagged yet, record it again with compat/freeze.sh."
)

// surface is a set of facts, a line each, that must stay true once released.
// What may not grow, such as an interface's methods, is one line.
type surface map[string]bool

func (s surface) add(format string, args ...any) { s[fmt.Sprintf(format, args...)] = true }

// without returns the lines that other lacks.
func (s surface) without(other surface) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(line string) bool { return other[line] })
}

func TestSurface(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it runs the demo, and loads every public package")
	}
	for area, list := range map[string]func(*testing.T, surface){
		"commands": listCommands, "go": listGo, "python": listPython,
		"json": listJSON, "mcp": listMCP, "names": listNames, "wire": listWire,
	} {
		t.Run(area, func(t *testing.T) {
			t.Parallel()
			now, released := surface{}, surface{}
			list(t, now)
			files, _ := filepath.Glob(filepath.Join(repository, "compat", "v*", area+".txt"))
			if len(now) == 0 || len(files) == 0 && *freeze == "" {
				t.Fatalf("%d lines are compared with %d releases", len(now), len(files))
			}
			for _, file := range files {
				data, err := os.ReadFile(file)
				must(t, err)
				then := surface{}
				then.addLines(string(data))
				if gone := then.without(now); len(gone) > 0 {
					t.Errorf("this is in %s, and is gone or changed:\n  %s\n%s", file, strings.Join(gone, "\n  "), keepIt)
				}
				maps.Copy(released, then)
			}
			if added := now.without(released); *freeze != "" && len(added) > 0 && !t.Failed() {
				file := filepath.Join(repository, "compat", *freeze, area+".txt")
				must(t, os.WriteFile(file, []byte(strings.Join(added, "\n")+"\n"), 0o644))
			}
		})
	}
}

func (s surface) addLines(text string) {
	for line := range strings.Lines(text) {
		s[strings.TrimSpace(line)] = true
	}
}

func TestProtobufSurface(t *testing.T) {
	t.Parallel()
	images, _ := filepath.Glob(filepath.Join(repository, "compat", "v*", "proto.binpb"))
	if len(images) == 0 {
		t.Fatal("no release has an image")
	}
	for _, image := range images {
		out, err := exec.Command(testenv.Program(t, "buf"), "breaking", repository, "--against", image).CombinedOutput()
		if err != nil {
			t.Errorf("against %s: %v\n%s%s", image, err, out, keepIt)
		}
	}
}

func listCommands(_ *testing.T, s surface) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		path := cmd.CommandPath()
		s.add("%s", path)
		for _, alias := range cmd.Aliases {
			s.add("%s is also %s", path, alias)
		}
		for n := range 5 {
			if cmd.Runnable() && cmd.ValidateArgs(slices.Repeat([]string{"x"}, n)) == nil {
				s.add("%s takes %d arguments", path, n)
			}
		}
		for _, flags := range []*pflag.FlagSet{cmd.LocalFlags(), cmd.InheritedFlags()} {
			flags.VisitAll(func(f *pflag.Flag) {
				s.add("%s --%s %s", path, f.Name, f.Value.Type())
				if f.Shorthand != "" {
					s.add("%s -%s is --%s", path, f.Shorthand, f.Name)
				}
			})
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(rootCommand(newInvocation(io.Discard, io.Discard)))
	for _, name := range settings.FileKeys() {
		s.add("setting %s", name)
	}
	for name, code := range map[string]int{
		"failed": exitFailed, "bad input": exitBadInput, "partial": exitPartial,
		"waiting": exitWaiting, "interrupted": exitInterrupted,
	} {
		s.add("exit %d is %s", code, name)
	}
}

func listPython(t *testing.T, s surface) {
	python := testenv.Program(t, "python3")
	if exec.Command(python, "-c", "import nats").Run() != nil && os.Getenv("CI") != "true" {
		t.Skip("skipped: the Python kit's dependencies are not installed (pip install ./python)")
	}
	s.addLines(output(t, python, "compat/python_surface.py"))
}

// output runs a program in the repository's root.
func output(t *testing.T, program string, args ...string) string {
	t.Helper()
	var complaint strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = repository, &complaint
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &complaint)
	}
	return string(out)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
