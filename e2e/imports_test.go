package e2e

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/foray/foray/internal/testenv"
)

const module = "github.com/foray/foray/"

// imports maps each package of the module to those that it imports, tests
// aside. The module's own are written ./PATH.
type imports map[string][]string

func listImports(t *testing.T) imports {
	out, err := exec.Command(testenv.Program(t, "go"), "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	must(t, err)
	graph := imports{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "./")) {
		words := strings.Fields(line)
		graph[words[0]] = words[1:]
	}
	return graph
}

// reach adds to seen all that pkg imports, itself or through the module's packages, with the importer.
func (g imports) reach(pkg string, seen map[string]string) map[string]string {
	for _, dep := range g[pkg] {
		if seen[dep] == "" {
			seen[dep] = pkg
			g.reach(dep, seen)
		}
	}
	return seen
}

func TestImportDirection(t *testing.T) {
	t.Parallel()
	graph := listImports(t)
	for _, rule := range []struct{ from, never, except string }{
		{from: `^\./workers(/|$)`, never: `^\./(orchestrator|internal/(store|plan|memory))$|redis`},
		{from: `^\./orchestrator$`, never: `^\./workers/`},
		{
			from:   `^\./internal/(plan|budget)$`,
			never:  `^(os|net|io/fs|io/ioutil|path/filepath|syscall|database|log|math/rand|crypto/rand)(/|$)|^\w+\.`,
			except: `^(net/url|google\.golang\.org/protobuf/|golang\.org/x/text/)`,
		},
	} {
		from, never, covered := regexp.MustCompile(rule.from), regexp.MustCompile(rule.never), 0
		for pkg := range graph {
			if !from.MatchString(pkg) {
				continue
			}
			covered++
			for dep, by := range graph.reach(pkg, map[string]string{}) {
				if never.MatchString(dep) && (rule.except == "" || !regexp.MustCompile(rule.except).MatchString(dep)) {
					t.Errorf("%s reaches %s, which %s imports", pkg, dep, by)
				}
			}
		}
		if covered == 0 {
			t.Errorf("no package matches %s", rule.from)
		}
	}
	for pkg, deps := range graph {
		if uses := strings.Contains(strings.Join(deps, " "), "github.com/nats-io/nats.go"); uses != (pkg == "./bus") {
			t.Errorf("%s imports nats.go: %t; only bus may, and it must", pkg, uses)
		}
	}
}
