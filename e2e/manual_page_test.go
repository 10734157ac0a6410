package e2e

import (
	"bytes"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// manualPage is the code in a page of the manual.
type manualPage struct {
	// commands are those of its sh blocks, in order.
	commands []string
	// samples are its text blocks, which show output.
	samples []string
	// spans are the code inside its sentences and tables.
	spans []string
}

// readPage reads a page by its path in the repository.
func readPage(t testing.TB, name string) (page manualPage) {
	source := []byte(fileText(t, filepath.Join("..", name)))
	document := goldmark.DefaultParser().Parse(text.NewReader(source))
	must(t, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.CodeSpan:
			var span bytes.Buffer
			for part := node.FirstChild(); part != nil; part = part.NextSibling() {
				span.Write(part.(*ast.Text).Value(source))
			}
			page.spans = append(page.spans, span.String())
		case *ast.CodeBlock:
			t.Fatalf("%s has an indented block: fence it as sh or text", name)
		case *ast.FencedCodeBlock:
			switch block := string(node.Lines().Value(source)); string(node.Language(source)) {
			case "sh":
				page.commands = append(page.commands, splitCommands(block)...)
			case "text":
				page.samples = append(page.samples, block)
			default:
				t.Fatalf("%s has a block that is neither sh nor text:\n%s", name, block)
			}
		}
		return ast.WalkContinue, nil
	}))
	return page
}

var hereDocument = regexp.MustCompile(`<<'?(\w+)'?\n`)

// splitCommands keeps continued lines and here-documents with their command.
func splitCommands(block string) (commands []string) {
	command := ""
	for line := range strings.Lines(block) {
		command += line
		opened := hereDocument.FindStringSubmatch(command)
		if strings.HasSuffix(line, "\\\n") || opened != nil && line != opened[1]+"\n" {
			continue
		}
		commands = append(commands, strings.TrimSpace(command))
		command = ""
	}
	commands = append(commands, command)
	return slices.DeleteFunc(commands, func(command string) bool { return command == "" })
}

var (
	dottedName = regexp.MustCompile(`(?i)[a-z0-9-]+(?:\.[a-z0-9-]+)+`)
	decimal    = regexp.MustCompile(`^\d+\.\d+$`)
	urlHost    = regexp.MustCompile(`://([^/\s]+)`)
	portNumber = regexp.MustCompile(`(?::|--port[ =])(\d{2,5})\b`)
	fileTypes  = []string{".csv", ".html", ".json", ".md", ".txt", ".xlsx", ".yaml"}
)

// foreignAddress returns a host in a command that is not loopback, or a port that is not among the test's own, or "".
func foreignAddress(command string, ownPorts []string) string {
	const loopback = "127.0.0.1"
	for _, name := range dottedName.FindAllString(command, -1) {
		if name != loopback && !decimal.MatchString(name) && !slices.Contains(fileTypes, path.Ext(name)) {
			return name
		}
	}
	for _, host := range urlHost.FindAllStringSubmatch(command, -1) {
		if !strings.HasPrefix(host[1], loopback+":") {
			return host[1]
		}
	}
	for _, port := range portNumber.FindAllStringSubmatch(command, -1) {
		if !slices.Contains(ownPorts, port[1]) {
			return port[0]
		}
	}
	return ""
}

func TestAForeignAddressInACommandIsFound(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{
		"foray run -f study.yaml --max-cost 0.5 --subject A=http://127.0.0.1:12345": "",
		"foray run --subject Acme=acme.example":                                     "acme.example",
		"cat > vendors.csv <<END\nAcme,www.acme.example\nEND":                       "www.acme.example",
		"foray serve --nats nats://broker:12345":                                    "broker:12345",
		"curl 192.0.2.1":                                                            "192.0.2.1",
		"curl http://127.0.0.1/":                                                    "127.0.0.1",
		"curl http://127.0.0.1:8080/":                                               ":8080",
		"redis-server --port 6379":                                                  "--port 6379",
	} {
		if got := foreignAddress(command, []string{"12345"}); got != want {
			t.Errorf("in %q it finds %q, want %q", command, got, want)
		}
	}
}
