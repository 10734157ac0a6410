package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/domain/provider"
	"github.com/foray/foray/internal/eval"
	"github.com/foray/foray/internal/runtime/llm"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
	"github.com/foray/foray/internal/source/websearch"
	"github.com/foray/foray/internal/source/websearch/searchtest"
)

var documents = flag.String("documents", "",
	"absolute `path` of the folder that eval/get-documents.sh fills, for the README's command (default: small sites)")

var (
	subjectFlag = regexp.MustCompile(`--subject (\w+)=\S+`)
	// hostName matches the scheme and host of an address, or the host of a link that has no scheme.
	hostName = regexp.MustCompile(`(?i)(\b[a-z]+:|["'=])//[^/\s"'<>]+`)
)

// readmeCommand returns the README's first command with a model. Its subjects
// are at the sites that serve starts, whose addresses it also returns.
func readmeCommand(t *testing.T, serve func(t *testing.T, subject string) string) (line string, sites []string) {
	commands := readPage(t, "README.md").commands
	at := slices.IndexFunc(commands, subjectFlag.MatchString)
	if at < 0 || !strings.Contains(commands[at], "--model openai ") {
		t.Fatalf("the README has no command with subjects and --model openai, only %q", commands)
	}
	line = subjectFlag.ReplaceAllStringFunc(commands[at], func(given string) string {
		subject := subjectFlag.FindStringSubmatch(given)[1]
		site := serve(t, subject)
		sites = append(sites, site)
		return "--subject " + subject + "=" + site
	})
	return line, sites
}

func serveSmallSite(t *testing.T, subject string) string {
	s := newSite(t, subject)
	s.edit("All customer data", "Data at rest is encrypted by "+subject+". All customer data")
	s.edit("The free trial", "You can ship "+subject+" in a commercial product on BSD terms. The free trial")
	return market{s}.lengthen()[0].url
}

// serveDocuments serves the pages of a subject of eval/databases.json. They lose
// their host names, so that no link or sitemap leads off loopback.
func serveDocuments(t *testing.T, subject string) string {
	suite, err := eval.Load("../eval/databases.json")
	must(t, err)
	i := slices.IndexFunc(suite.Subjects, func(s eval.Subject) bool { return s.Name == subject })
	if i < 0 {
		t.Fatalf("eval/databases.json has no documents for %s", subject)
	}
	root, err := os.OpenRoot(filepath.Join(*documents, suite.Subjects[i].Root))
	must(t, err)
	t.Cleanup(func() { _ = root.Close() })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := "." + r.URL.Path
		if strings.HasSuffix(name, "/") {
			name += "index.html"
		}
		kind := map[string]string{".html": "text/html", ".txt": "text/plain"}[path.Ext(name)]
		page, err := root.ReadFile(name)
		if kind == "" || err != nil {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", kind)
		_, _ = w.Write(hostName.ReplaceAllFunc(page, withoutHost))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func withoutHost(match []byte) []byte {
	if strings.ContainsRune(`"'=`, rune(match[0])) {
		return []byte(string(match[0]) + "/elsewhere")
	}
	return []byte("/elsewhere")
}

// searchingOnce makes a script's search agent call a tool, so that its reasoning has to go back to the server.
func searchingOnce(s script) script {
	firstTurn := func(r llmtest.Request) bool {
		return slices.Contains(r.Tools, "search_pages") && len(r.Messages) == 1
	}
	call := llm.Call{Name: "search_pages", Args: `{"question": 1, "query": "licence copyright"}`}
	return when(firstTurn, always(llmtest.Response{Calls: []llm.Call{call}}), wordless(s))
}

func newStrict(t *testing.T, name string, s script) *llmtest.Strict {
	if name == provider.Anthropic {
		return llmtest.NewAnthropic(t, s)
	}
	return llmtest.NewOpenAI(t, s)
}

// TestManualREADME follows the whole page. This test holds its first command to the rules and the bill of each API.
func TestTheREADMEsCommandCompletes(t *testing.T) {
	t.Parallel()
	serve := serveSmallSite
	if *documents != "" {
		serve = serveDocuments
	}
	for _, api := range []struct {
		name, provider, protocol string
		// setting is what the API needs at an address that is not the provider's own.
		setting  string
		searches bool
	}{
		{"Responses", provider.OpenAI, "responses", "FORAY_API=responses", true},
		{"Chat Completions", provider.OpenAI, "openai", "FORAY_API=chat", false},
		{"Messages", provider.Anthropic, "anthropic", "FORAY_API=", true},
	} {
		t.Run(api.name, func(t *testing.T) {
			t.Parallel()
			line, sites := readmeCommand(t, serve)
			var hits []websearch.Hit
			for _, site := range sites {
				hits = append(hits, websearch.Hit{URL: site + "/"})
			}
			models := newStrict(t, api.provider, searchingOnce(demomodel.Reader()))
			models.RequireKey(searchtest.Key)
			search := searchtest.NewHosted(t, models.URL, searchtest.Always(hits...))
			p := provider.Of(api.provider)
			d := newDesk(t).with(p.KeyVariable+"="+searchtest.Key, p.URLVariable+"="+search.URL, api.setting,
				"FORAY_ALLOW_PRIVATE=true", "FORAY_OUT=out")

			run := d.paste(strings.Replace(line, "--model openai", "--model "+api.provider, 1)).wait(0)

			chosen := provider.Default(api.provider)
			run.says(fmt.Sprintf("Models: %s (main), %s (small).", chosen.Strong, chosen.Small))
			var r result
			must(t, json.Unmarshal([]byte(d.read("out/result.json")), &r))
			used := models.Used()
			searched := search.Bill()
			t.Logf("cells %v; %d calls, of which %d searches; %d refused; $%.4f; notices %q", r.statuses(),
				r.Usage.ModelCalls, searched.Searches, len(models.Refusals()), *r.Usage.CostUSD, r.Notices)

			r.wantAll(t, len(sites)*strings.Count(line, "--aspect"), "supported")
			wantOnly(t, models, api.protocol)
			if api.searches != (searched.Searches > 0) {
				t.Errorf("%d searches were made", searched.Searches)
			}
			if bill := used.CostMicros + searchMicros(chosen.Small, searched); r.Usage.micros() != bill || bill > 1e6 {
				t.Errorf("charged %d micro-dollars under a cap of $1, and the bill is %d", r.Usage.micros(), bill)
			}
			if used.Reasoning == 0 || *documents != "" && used.CacheWrite == 0 && api.provider == provider.OpenAI {
				t.Errorf("the bill lacks reasoning or cache writes: %+v", used)
			}
		})
	}
}

// wantOnly requires that no call was refused, that all used one protocol, and that one returned a tool's result.
func wantOnly(t *testing.T, models *llmtest.Strict, protocol string) {
	t.Helper()
	if refusals := models.Refusals(); len(refusals) > 0 {
		t.Errorf("the server refused: %q", refusals)
	}
	usedTool := false
	for _, r := range models.Requests() {
		usedTool = usedTool || len(r.Messages[len(r.Messages)-1].Results) > 0
		if r.Protocol != protocol {
			t.Errorf("a call used the protocol %s", r.Protocol)
		}
	}
	if !usedTool {
		t.Error("no call returned a tool's result")
	}
}

// searchMicros is the price of hosted searches in a model, at a cent each and their tokens.
func searchMicros(model string, bill searchtest.Bill) int64 {
	for _, m := range slices.Concat(llmtest.OpenAIModels(), llmtest.AnthropicModels()) {
		if m.ID == path.Base(model) {
			return 10_000*bill.Searches + (bill.Input*m.Price.Input+bill.Output*m.Price.Output)/1e6
		}
	}
	return -1
}
