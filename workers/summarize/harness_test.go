package summarize_test

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/domain/packet"
	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/passage"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
	"github.com/foray/foray/internal/source/extract"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
	"github.com/foray/foray/workers/summarize"
	"github.com/foray/foray/workers/workertest"
)

type bench struct {
	*workertest.Bench
	t      *testing.T
	server *llmtest.Server
}

// start runs the worker with a scripted model, or with none if script is nil.
func start(t *testing.T, script demomodel.Script) *bench {
	b := &bench{t: t}
	cfg := workers.Config{Brakes: &forayv1.Brakes{Errors: 1}}
	if script != nil {
		b.server = llmtest.New(t, script)
		model := workers.Model{Name: "openai/scripted", BaseURL: b.server.URL}
		models, err := workers.NewModels(workers.Roles{Strong: model})
		if err != nil {
			t.Fatal(err)
		}
		cfg.Models = models
	}
	b.Bench = workertest.New(t, summarize.New(), cfg)
	return b
}

func (b *bench) store(data []byte) string {
	name, err := b.Bus.PutBlob(b.t.Context(), data)
	if err != nil {
		b.t.Fatal(err)
	}
	return name
}

// page stores a page that is one passage.
func (b *bench) page(path, text string) *forayv1.Evidence {
	return &forayv1.Evidence{
		Quote: text, Url: "https://acme.example/" + path, Sha256: b.store([]byte(text)),
		Party: forayv1.Party_PARTY_VENDOR,
	}
}

func (b *bench) task(brief *forayv1.Brief, d *forayv1.Dossier) *forayv1.Task {
	data, err := proto.Marshal(d)
	if err != nil {
		b.t.Fatal(err)
	}
	search := &forayv1.Input{TaskId: "s", Kind: "search", Output: &forayv1.Output{Artifact: b.store(data)}}
	return &forayv1.Task{Brief: brief, Inputs: []*forayv1.Input{search}}
}

const price = "What does the Team plan cost?"

func priceBrief(earlier ...*forayv1.Finding) *forayv1.Brief {
	return &forayv1.Brief{
		Subject: &forayv1.Subject{Name: "Acme", Site: "https://acme.example"}, Earlier: earlier,
		Aspects: []*forayv1.Aspect{{Question: price, Type: forayv1.AspectType_ASPECT_TYPE_PRICE}},
	}
}

func dossier(passages ...*forayv1.Evidence) *forayv1.Dossier {
	return &forayv1.Dossier{PagesRead: 4, Selections: []*forayv1.Dossier_Selection{{Aspect: price, Passages: passages}}}
}

func (b *bench) one(task *forayv1.Task) *forayv1.Finding {
	b.t.Helper()
	res := b.Run(task)
	if res.Failure != nil || len(res.Output.Findings) != 1 {
		b.t.Fatalf("want one finding, got %v", res)
	}
	return res.Output.Findings[0]
}

func status(f *forayv1.Finding) string {
	return strings.ToLower(strings.TrimPrefix(f.Status.String(), "FINDING_STATUS_"))
}

// said is a part of a model's answer. It cites the lines that hold its quotes, which bars separate.
type said struct {
	quotes, value string
	conflict      bool
	formula       string
	row, column   string
}

// says answers every question with the same parts, and approves every claim.
func says(parts ...said) demomodel.Script {
	return demomodel.Answering(func(q demomodel.Question) (answer []demomodel.Part) {
		for _, p := range parts {
			part := demomodel.Part{Value: p.value, Conflict: p.conflict, Formula: p.formula, Row: p.row, Column: p.column}
			for quote := range strings.SplitSeq(p.quotes, "||") {
				part.Lines = append(part.Lines, q.Lines.With(quote))
			}
			answer = append(answer, part)
		}
		return answer
	})
}

// replacing gives one response to every request of a kind, and leaves the others to a script.
func replacing(kind demomodel.Kind, response llmtest.Response, script demomodel.Script) demomodel.Script {
	return func(r llmtest.Request) llmtest.Response {
		if demomodel.KindOf(r) == kind {
			return response
		}
		return script(r)
	}
}

// edited replaces a part of a script's answers.
func edited(script demomodel.Script, old, replacement string) demomodel.Script {
	return func(r llmtest.Request) llmtest.Response {
		response := script(r)
		response.Text = strings.Replace(response.Text, old, replacement, 1)
		return response
	}
}

// site returns the dossier of a search that read some HTML pages, named p0, p1 and so on.
func (b *bench) site(aspects []*forayv1.Aspect, sources ...string) *forayv1.Dossier {
	var pages []*page.Page
	for i, source := range sources {
		p, err := extract.Page(fmt.Sprint("https://acme.example/p", i), "text/html", []byte(source))
		if err != nil {
			b.t.Fatal(err)
		}
		pages = append(pages, p)
	}
	return b.search(aspects, pages)
}

// search stores pages, and ranks their passages for each aspect.
func (b *bench) search(aspects []*forayv1.Aspect, pages []*page.Page) *forayv1.Dossier {
	unmasked := func(text string) string { return text }
	d := &forayv1.Dossier{PagesRead: int32(len(pages))}
	names := map[*page.Page]string{}
	for _, p := range pages {
		layout, err := proto.Marshal(packet.LayoutOf(p, p.Text(), unmasked))
		if err != nil {
			b.t.Fatal(err)
		}
		names[p] = b.store([]byte(p.Text()))
		source := &forayv1.Evidence{Url: p.URL, Sha256: names[p]}
		d.Documents = append(d.Documents, &forayv1.Dossier_Document{Source: source, Layout: b.store(layout)})
	}
	index := passage.NewIndex(pages)
	for _, aspect := range aspects {
		hits, err := index.Search(b.t.Context(), passage.Query{Question: aspect.Question})
		if err != nil {
			b.t.Fatal(err)
		}
		s := &forayv1.Dossier_Selection{Aspect: aspect.Question, Queries: aspect.Words}
		for _, h := range hits {
			s.Passages = append(s.Passages, &forayv1.Evidence{
				Quote: h.Text, Context: h.Context(), Place: h.Place(unmasked), Url: h.Page.URL, Sha256: names[h.Page],
			})
		}
		d.Selections = append(d.Selections, s)
	}
	return d
}

// ask returns the one finding on an aspect, from some HTML pages.
func (b *bench) ask(aspect *forayv1.Aspect, sources []string, earlier ...*forayv1.Finding) *forayv1.Finding {
	b.t.Helper()
	brief := priceBrief(earlier...)
	brief.Aspects = []*forayv1.Aspect{aspect}
	return b.one(b.task(brief, b.site(brief.Aspects, sources...)))
}
