// Package internal_test holds the imports to the layers of docs/contributor/architecture.md.
package internal_test

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/foray/foray/internal/testenv"
)

const module = "github.com/foray/foray/"

// layers lists the folders of each layer, from the top. A package may import
// its own layer and those below it.
var layers = [][]string{
	{"cmd", "internal/front"},
	{"internal/app"},
	{"internal/service"},
	{"orchestrator", "internal/engine"},
	{"internal/kinds"},
	{"workers"},
	{"internal/output"},
	{"internal/config"},
	{"internal/source"},
	{"bus", "internal/runtime"},
	{"internal/domain"},
	{"proto", "internal/text"},
}

// outside lists the folders that belong to no layer.
var outside = []string{"deploy", "e2e", "examples", "internal/demo", "internal/eval", "internal/testenv"}

func within(pkg string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(pkg+"/", "./"+folder+"/") })
}

// layerOf returns the index of a package's layer, or -1.
func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(folders []string) bool { return within(pkg, folders) })
}

// imports maps each package of the module to those that it imports, tests
// aside. The module's own are written ./PATH.
type imports map[string][]string

func listImports(t *testing.T) imports {
	const format = `{{if .GoFiles}}{{.ImportPath}} {{join .Imports " "}}{{end}}`
	out, err := exec.Command(testenv.Program(t, "go"), "list", "-f", format, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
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

func TestImportsPointDown(t *testing.T) {
	t.Parallel()
	graph := listImports(t)
	for pkg := range graph {
		layer := layerOf(pkg)
		if layer < 0 && !within(pkg, outside) {
			t.Errorf("%s is in no layer", pkg)
		}
		for dep, by := range graph.reach(pkg, map[string]string{}) {
			if below := layerOf(dep); below >= 0 && below < layer {
				t.Errorf("%s reaches up to %s, which %s imports", pkg, dep, by)
			}
		}
	}
}

func TestForbiddenImports(t *testing.T) {
	t.Parallel()
	graph := listImports(t)
	for _, rule := range []struct{ from, never, except string }{
		{from: `^\./workers(/|$)`, never: `^\./internal/domain/plan$|redis`},
		{from: `^\./(orchestrator$|internal/engine)`, never: `^\./workers/`},
		// A program that embeds the orchestrator links no spreadsheets, mail or readers of users' files.
		{from: `^\./(orchestrator$|internal/engine)`, never: `excelize|go-mail|^net/(smtp|mail)$`},
		{from: `^\./(orchestrator$|internal/engine)`, never: `^\./internal/config/`, except: `/config/process$`},
		{
			from:   `^\./internal/domain/(plan|budget)$`,
			never:  `^(os|net|io/fs|io/ioutil|path/filepath|syscall|database|log|math/rand|crypto/rand)(/|$)|^\w+\.`,
			except: `^(net/url|google\.golang\.org/protobuf/|golang\.org/x/text/|github\.com/blevesearch/snowballstem)`,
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
}

func TestOnlyTheBusUsesNATS(t *testing.T) {
	t.Parallel()
	for pkg, deps := range listImports(t) {
		if uses := slices.Contains(deps, "github.com/nats-io/nats.go"); uses != (pkg == "./bus") {
			t.Errorf("%s imports nats.go: %t; only bus may, and it must", pkg, uses)
		}
	}
}

func TestFrontEndsReachWhatIsStoredOnlyThroughTheService(t *testing.T) {
	t.Parallel()
	for pkg, deps := range listImports(t) {
		for _, dep := range deps {
			if within(pkg, []string{"internal/front"}) && within(dep, []string{"internal/engine", "orchestrator", "bus"}) {
				t.Errorf("%s imports %s", pkg, dep)
			}
		}
	}
}
