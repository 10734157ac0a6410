package eval_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/eval"
	"github.com/foray/foray/internal/front/cli"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
)

const suitePath = "testdata/suite.json"

// user runs commands on a data folder of their own.
type user struct {
	*testing.T
	dataDir string
}

func newUser(t *testing.T) user { return user{t, t.TempDir()} }

func (u user) run(args ...string) (code int, stdout, stderr string) {
	var out, errOut strings.Builder
	code = cli.Main(u.Context(), append(args, "--data-dir", u.dataDir, "--log-level", "error"), &out, &errOut)
	return code, out.String(), errOut.String()
}

func (u user) must(args ...string) string {
	u.Helper()
	code, stdout, stderr := u.run(args...)
	if code != 0 {
		u.Fatalf("%v ended with %d:\n%s%s", args, code, stdout, stderr)
	}
	return stdout
}

type usage struct {
	ModelCalls   int64 `json:"model_calls"`
	ToolCalls    int64 `json:"tool_calls"`
	InputTokens  int64 `json:"input_tokens"`
	OutputTokens int64 `json:"output_tokens"`
}

type scorecard struct {
	Runs []struct {
		ID       string `json:"run_id"`
		Quotes   int
		Verified int `json:"quotes_verified"`
		Requests int `json:"site_requests"`
		Usage    usage
		eval.Score
	}
	Baseline eval.Score
}

func (u user) score(args ...string) (card scorecard) {
	u.Helper()
	if err := json.Unmarshal([]byte(u.must(append([]string{"eval", "--json"}, args...)...)), &card); err != nil {
		u.Fatal(err)
	}
	return card
}

func TestFolders(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	out := u.must("eval", suitePath, "--misses")
	for _, want := range []string{
		`Miss: Toaster: How long is the warranty\?\n  expected: One year\. \(service\.md\)`, `crumb tray\. \(file:`,
		`Evidence hits +2 of 3 \(67%\) +2 of 3 \(67%\)`, `Answered though absent +0 of 1`,
		`Quotes verified +3 of 3`, `Model calls +0`,
	} {
		if !regexp.MustCompile(want).MatchString(out) {
			t.Errorf("no %s in:\n%s", want, out)
		}
	}
	if strings.Contains(out, "Miss: Kettle") {
		t.Errorf("a hit is listed as a miss:\n%s", out)
	}
	u.must("verify", "last")
	if kept := u.must("memory"); kept != "" {
		t.Errorf("the run added to memory:\n%s", kept)
	}
}

func TestAPinDoesNotCount(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.must("pin", u.score(suitePath).Runs[0].ID, "Kettle", "warranty", "For ever")
	if run := u.score(suitePath, "--only", "kettle").Runs[0]; run.Hits != 2 || run.Answers != 0 || len(run.Cells) != 2 {
		t.Errorf("got %+v", run)
	}
}

func TestSecondCrawlRemembersInItsOwnStore(t *testing.T) {
	t.Parallel()
	// A small site is read whole every time, so this one gets many more pages.
	documents := t.TempDir()
	if err := os.CopyFS(documents, os.DirFS("testdata/documents")); err != nil {
		t.Fatal(err)
	}
	index, err := os.ReadFile(filepath.Join(documents, "kettle", "index.html"))
	if err != nil {
		t.Fatal(err)
	}
	for _, letter := range "abcdefghijklmnopqrstuvwxyz" {
		name := "recipe-" + string(letter) + ".html"
		index = append(index, `<p><a href="`+name+`">Recipe `+string(letter)+"</a>"...)
		write(t, filepath.Join(documents, "kettle", name), "<title>Tea</title><p>Steep blend "+name+" in hot water.")
	}
	write(t, filepath.Join(documents, "kettle", "index.html"), string(index))

	u := newUser(t)
	card := u.score(suitePath, "--documents", documents, "--sites", "--second-crawl")
	if len(card.Runs) != 2 || card.Baseline.Answerable != 2 {
		t.Fatalf("want two runs on the one subject with an index page, got %+v", card)
	}
	for _, run := range card.Runs {
		if run.Hits != 2 || run.Verified != run.Quotes || !strings.HasPrefix(run.Cells[0].Quotes[0].URL, "http://") {
			t.Errorf("got %+v", run)
		}
	}
	if first, second := card.Runs[0].Requests, card.Runs[1].Requests; second == 0 || second >= first {
		t.Errorf("%d requests, then %d", first, second)
	}
	if kept := u.must("memory") + u.must("list"); strings.Contains(kept, "eval-") {
		t.Errorf("the user's store holds:\n%s", kept)
	}
}

func TestASiteIsNotTakenForThatOfAnEarlierSuite(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	documents := t.TempDir()
	if err := os.Mkdir(filepath.Join(documents, "kettle"), 0o700); err != nil {
		t.Fatal(err)
	}
	// This front page is newer than the suite's own, and has none of its links.
	front := write(t, filepath.Join(documents, "kettle", "index.html"), "<p>The warranty is void.")
	later := time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)
	if err := os.Chtimes(front, later, later); err != nil {
		t.Fatal(err)
	}
	u.score(suitePath, "--sites", "--documents", documents)
	if run := u.score(suitePath, "--sites").Runs[0]; run.Hits != 2 {
		t.Errorf("got %+v", run)
	}
}

func TestAModelIsScoredAndMetered(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), llmtest.New(t, demomodel.Reader())
	// This label says that the leaflet is silent on the warranty, which the model will answer.
	path := edited(t, `"answer": "One year.", "evidence": ["repair faults free for twelve months"]`, `"answer": null`)
	run := u.score(path, "--documents", "testdata/documents", "--model", "openai/m", "--base-url", server.URL).Runs[0]
	if run.Answers != 2 || run.AnswerHits != 2 || run.FalseAnswers != 1 || run.Absent != 2 ||
		run.Cells[0].Outcome != eval.FalseAnswer {
		t.Errorf("got %+v", run)
	}
	used := run.Usage
	counted := llmtest.Bill{Calls: used.ModelCalls, Input: used.InputTokens, Output: used.OutputTokens}
	if counted != server.Bill() {
		t.Errorf("usage %+v, bill %+v", used, server.Bill())
	}
}

func TestAWrongValueIsListed(t *testing.T) {
	t.Parallel()
	server := llmtest.New(t, demomodel.Reader())
	text := strings.NewReplacer(
		`"file": "guide/index.html"`, `"value": "nine years"`, `"file": "colours.html"`, `"value": "slate"`,
	).Replace(suiteText(t))
	out := newUser(t).must("eval", saved(t, text), "--only", "Kettle", "--documents", "testdata/documents", "--misses",
		"--model", "openai/m", "--base-url", server.URL)
	for _, want := range []string{
		`Wrong but supported: Kettle: How long is the warranty\?\n  expected: Three years\..*\n  supported: .*three years`,
		`Right answers +1 of 2 \(50%\)`, `Wrong but supported +1 `, `Lost +0 `, `For each right answer +[\d.]+ calls, `,
	} {
		if !regexp.MustCompile(want).MatchString(out) {
			t.Errorf("no %s in:\n%s", want, out)
		}
	}
}

func TestEvidenceCountsAsShownOnlyOnItsSubjectsPages(t *testing.T) {
	t.Parallel()
	documents := t.TempDir()
	if err := os.CopyFS(documents, os.DirFS("testdata/documents")); err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(documents, "kettle", "colours.html"), `<h1>Colours</h1><p>Pick a colour. Any will do.
		<table><tr><th>Colour<th>Stock<tr><td>Slate<td>None</table>`)
	server := llmtest.New(t, demomodel.Reader())
	for pattern, want := range map[string]bool{
		"colours pick a colour. any will do": true,
		"stock slate none":                   true,
		"which colours does it come in":      false,
		"crumb tray":                         false,
	} {
		path := edited(t, `["crème and slate"]`, `["`+pattern+`"]`)
		run := newUser(t).score(path, "--documents", documents, "--model", "openai/m", "--base-url", server.URL).Runs[0]
		if run.Cells[3].Shown != want || !run.Cells[2].Shown || run.Cells[1].Shown || run.Shown == 0 {
			t.Errorf("%s: want shown to be %t, got %+v", pattern, want, run.Score)
		}
	}
}

func TestACapHoldsAndTheRunIsStillScored(t *testing.T) {
	t.Parallel()
	server := llmtest.New(t, demomodel.Reader())
	u := newUser(t)
	code, out, _ := u.run("eval", suitePath, "--model", "openai/m", "--base-url", server.URL, "--max-tokens", "10")
	if code != 3 || !strings.Contains(out, "Evidence hits") || server.Bill().Calls != 0 {
		t.Errorf("exit code %d, bill %+v:\n%s", code, server.Bill(), out)
	}
}

func TestBadInput(t *testing.T) {
	t.Parallel()
	for want, args := range map[string][]string{
		"cannot read the suite":           {"testdata/none.json"},
		"the documents of Kettle are not": {suitePath, "--documents", t.TempDir()},
		"get-documents.sh":                {"../../eval/backup.json", "--documents", t.TempDir()},
		"it has Kettle, Toaster":          {suitePath, "--only", "Oven"},
		"no index page to crawl from":     {suitePath, "--only", "Toaster", "--sites"},
		"Toaster has no index.html":       {edited(t, "false", "true"), "--documents", "testdata/documents", "--sites"},
		"a subject or an aspect twice": {
			edited(t, `"aspects": [`, `"aspects": ["how long is the warranty?", `), "--documents", "testdata/documents",
		},
		"cannot read the words":     {suitePath, "--words", "testdata/none.json"},
		"is not a file of words":    {suitePath, "--words", suitePath},
		"words for none of":         {suitePath, "--words", saved(t, `{"Why?": ["because"]}`)},
		"needs --sites":             {suitePath, "--second-crawl"},
		"daily cap":                 {suitePath, "--second-crawl", "--sites", "--daily-cap", "1"},
		"--timeout":                 {suitePath, "--timeout", "soon"},
		"that this worker may read": {suitePath, "--root", t.TempDir()},
	} {
		code, out, message := newUser(t).run(append([]string{"eval"}, args...)...)
		if code != 2 || out != "" || strings.Count(message, "\n") != 1 || !strings.Contains(message, want) {
			t.Errorf("%v: want %q, got exit code %d and %q", args, want, code, out+message)
		}
	}
}
