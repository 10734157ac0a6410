package eval_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/foray/foray/internal/config/configtest"
	"github.com/foray/foray/internal/eval"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func suiteText(t *testing.T) string {
	t.Helper()
	data, err := os.ReadFile(suitePath)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func saved(t *testing.T, text string) string {
	t.Helper()
	return write(t, filepath.Join(t.TempDir(), "suite.json"), text)
}

// edited saves the test suite with one change.
func edited(t *testing.T, old, with string) string {
	t.Helper()
	return saved(t, strings.Replace(suiteText(t), old, with, 1))
}

func load(t *testing.T, path string) *eval.Suite {
	t.Helper()
	s, err := eval.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestBundledSuitesLoad(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"backup", "databases"} {
		if s := load(t, "../../eval/"+name+".json"); len(s.Cells) != len(s.Subjects)*len(s.Aspects) {
			t.Errorf("%s leaves cells unlabelled", name)
		}
	}
}

func TestBundledWordsCoverTheirSuites(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"webservers", "mailservers", "nameservers", "versioncontrol"} {
		without, err := load(t, "../../eval/"+name+".json").AddWords("../../eval/words.json")
		if err != nil || len(without) > 0 {
			t.Errorf("%s: no words for %q, %v", name, without, err)
		}
	}
}

func TestSavedFormsOfOneSuite(t *testing.T) {
	t.Parallel()
	text := strings.ReplaceAll(suiteText(t), "\n", "\r\n")
	for _, form := range []string{
		"\ufeff" + text, "```json\r\n" + text + "\r\n```\r\n",
		configtest.Encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), text),
		configtest.Encode(t, charmap.Windows1252, text),
	} {
		if got := load(t, saved(t, form)); !reflect.DeepEqual(got, load(t, suitePath)) {
			t.Errorf("got %+v", got)
		}
	}
}

func TestLoadRefuses(t *testing.T) {
	t.Parallel()
	for want, path := range map[string]string{
		"needs subjects":          saved(t, ""),
		"larger than":             saved(t, strings.Repeat(" ", 5<<20)),
		"text after its end":      saved(t, suiteText(t)+"{}"),
		"line 3: invalid":         edited(t, `"labels":`, `"labels"`),
		"line 5: a JSON string":   edited(t, "true", `"yes"`),
		`unknown field "roots"`:   edited(t, `"root"`, `"roots"`),
		"within the folder":       edited(t, `"kettle"`, `"../kettle"`),
		"not among the subjects":  edited(t, `"Kettle"`, `"Pot"`),
		"not among the aspects":   edited(t, "How long", "How short"),
		"cell 3 repeats":          edited(t, `"subject": "Toaster"`, `"subject": "Kettle"`),
		"cell 2 must have both":   edited(t, `"answer": null`, `"answer": "Red."`),
		"cell 3: error parsing":   edited(t, "36 months", "(?=36)"),
		`"36|" matches any quote`: edited(t, "36 months", "36|"),
		`"x*" matches any answer`: edited(t, `"file": "service.md"`, `"value": "x*"`),
		"a value but no answer":   edited(t, `"answer": null`, `"answer": null, "value": "red"`),
		`unknown type "essay"`:    edited(t, `"aspects": [`, `"aspects": [{"question": "Why?", "type": "essay"}, `),
		`"wrods"`:                 edited(t, `"aspects": [`, `"aspects": [{"question": "Why?", "wrods": []}, `),
		"an aspect is empty":      edited(t, `"aspects": [`, `"aspects": [null, `),
	} {
		if _, err := eval.Load(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestScore(t *testing.T) {
	t.Parallel()
	const (
		supported   = forayv1.FindingStatus_FINDING_STATUS_SUPPORTED
		conflicting = forayv1.FindingStatus_FINDING_STATUS_CONFLICTING
		excerpt     = forayv1.FindingStatus_FINDING_STATUS_EXCERPT
		good        = "The warranty\n lasts\u00a0Three years."
	)
	finding := func(status forayv1.FindingStatus, quotes ...string) *forayv1.Finding {
		f := &forayv1.Finding{Status: status, Value: good}
		for _, quote := range quotes {
			f.Evidence = append(f.Evidence, &forayv1.Evidence{Quote: quote, Context: good})
		}
		return f
	}
	suite, none := load(t, suitePath), &forayv1.Finding{}
	for name, c := range map[string]struct {
		answerable, absent *forayv1.Finding
		want               eval.Score
	}{
		"third quote":            {finding(excerpt, "a", "b", good), none, eval.Score{Hits: 1}},
		"fourth quote":           {finding(excerpt, "a", "b", "c", good), none, eval.Score{}},
		"two good quotes":        {finding(supported, good, good), none, eval.Score{Hits: 1, Answers: 1, AnswerHits: 1}},
		"only value and context": {finding(supported, "a"), none, eval.Score{Answers: 1}},
		"split over two quotes":  {finding(excerpt, "warranty lasts", "three years"), none, eval.Score{}},
		"excerpt where absent":   {none, finding(excerpt, good), eval.Score{}},
		"answer where absent":    {none, finding(supported, "a"), eval.Score{FalseAnswers: 1}},
		"conflict where absent":  {none, finding(conflicting, "a", "b"), eval.Score{FalseAnswers: 1}},
	} {
		got, err := suite.Score([]*forayv1.Finding{c.answerable, none, none, c.absent})
		c.want.Answerable = 3
		c.want.Absent = 1
		c.want.Cells = got.Cells
		c.want.Unscored = c.want.Answers
		c.want.Lost = 3 - c.want.Answers
		if err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	if _, err := suite.Score(nil); err == nil {
		t.Error("a run with no findings was scored")
	}
}

func TestValues(t *testing.T) {
	t.Parallel()
	suite := load(t, edited(t, `"file": "service.md"`, `"value": "(one|1) year"`))
	none := &forayv1.Finding{}
	for _, c := range []struct {
		status forayv1.FindingStatus
		value  string
		want   eval.Verdict
	}{
		{forayv1.FindingStatus_FINDING_STATUS_SUPPORTED, "One\u00a0YEAR.", eval.Right},
		{forayv1.FindingStatus_FINDING_STATUS_SUPPORTED, "Two years.", eval.Wrong},
		{forayv1.FindingStatus_FINDING_STATUS_CONFLICTING, "One year; two years", eval.Lost},
		{forayv1.FindingStatus_FINDING_STATUS_EXCERPT, "One year.", eval.Lost},
	} {
		f := &forayv1.Finding{Status: c.status, Value: c.value, Refused: []*forayv1.Refusal{{Value: "Ten", Reason: "why"}}}
		got, err := suite.Score([]*forayv1.Finding{none, none, f, none})
		if err != nil {
			t.Fatal(err)
		}
		counts := map[eval.Verdict]int{eval.Right: got.Right, eval.Wrong: got.Wrong, eval.Lost: got.Lost - 2}
		if g := got.Cells[0]; g.Verdict != c.want || counts[c.want] != 1 || g.Refused[0].Reason != "why" {
			t.Errorf("%q: want %s, got %+v", c.value, c.want, got)
		}
	}
}

func TestAspectsAsObjectsAndWordsReachTheStudy(t *testing.T) {
	t.Parallel()
	const object = `{"question": "How long is the warranty?", "type": "number", "unit": "months \/ \ud83d\udcc5"}`
	suite := load(t, edited(t, `"How long is the warranty?"`, object))
	without, err := suite.AddWords(saved(t, `{" How long is the warranty?": ["repair"], "Of another suite?": ["x"]}`))
	if err != nil || !reflect.DeepEqual(without, []string{"Which colours does it come in?"}) {
		t.Fatalf("got %q, %v", without, err)
	}
	if err := suite.Locate("testdata/documents"); err != nil {
		t.Fatal(err)
	}
	study, err := suite.Study(nil)
	if err != nil {
		t.Fatal(err)
	}
	a := study.Aspects[0]
	typed := a.Type == forayv1.AspectType_ASPECT_TYPE_NUMBER && a.Unit == "months / 📅"
	if !typed || strings.Join(a.Words, "|") != "repair" {
		t.Errorf("got %v", a)
	}
}

func TestSitesServeOnlyASubjectsFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/documents")); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(filepath.Join(dir, "kettle", "images"), 0o700); err != nil {
		t.Fatal(err)
	}
	suite := load(t, suitePath)
	if _, err := suite.OnlySites(); err != nil {
		t.Fatal(err)
	}
	if err := suite.Locate(dir); err != nil {
		t.Fatal(err)
	}
	sites, err := suite.Serve()
	if err != nil {
		t.Fatal(err)
	}
	defer sites.Close()
	want := map[string]int{
		"/":                      200,
		"/index.html":            200,
		"/guide":                 301,
		"/guide/":                200,
		"/images/":               404,
		"/../toaster/leaflet.md": 404,
	}
	for host, addr := range sites.Resolve() {
		for path, status := range want {
			req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+addr+path, nil)
			if err != nil {
				t.Fatal(err)
			}
			req.Host = host
			res, err := http.DefaultTransport.RoundTrip(req)
			if err != nil {
				t.Fatal(err)
			}
			_, _ = io.Copy(io.Discard, res.Body)
			_ = res.Body.Close()
			if kind := res.Header.Get("Content-Type"); res.StatusCode != status || status == 200 && kind != "text/html" {
				t.Errorf("%s: %s, %s", path, res.Status, kind)
			}
		}
	}
	if first, again := sites.TakeRequests(), sites.TakeRequests(); first != len(want) || again != 0 {
		t.Errorf("counted %d requests, then %d", first, again)
	}
}
