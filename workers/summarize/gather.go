package summarize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/evidence"
	"github.com/foray/foray/internal/domain/packet"
	"github.com/foray/foray/internal/domain/value"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

// The most passages that choose what is read for an aspect, and for the one question of a plain goal.
const (
	aspectPassages = 16
	goalPassages   = 24
	// pickedPassages leaves room for all that a search agent can find.
	pickedPassages = 64
)

// cell is one aspect on its way to findings.
type cell struct {
	aspect *forayv1.Aspect
	// passages are those that ranking found, best first, and need has the place of each.
	passages []*forayv1.Evidence
	need     packet.Need
	// words are those that were searched for.
	words []string
	// likeliestUnread is the address of the likeliest page for the aspect, if that was not read.
	likeliestUnread string
	earlier         []*forayv1.Finding
	// answer is nil until the model gives one. noAnswer says why it did not.
	answer   *answer
	noAnswer error
	findings []*forayv1.Finding
}

// gathered is what a task's inputs say, taken together.
type gathered struct {
	pagesRead                 int32
	blocked, cutShort, failed string
	unaided                   *forayv1.Dossier_Unaided
	unread                    map[string]string
	visited                   []string
	documents                 []*forayv1.Dossier_Document
	// current holds a passage of each page that was stored, by URL.
	current map[string]*forayv1.Evidence
	// notes is the text of other kinds of task. It is never evidence.
	notes []string
	// other is the first input that is no search, and unquoted holds the findings
	// of such inputs that have no real quote.
	other    string
	unquoted []*forayv1.Finding
}

func (j *job) gather(ctx context.Context) ([]*cell, error) {
	j.unread = map[string]string{}
	j.current = map[string]*forayv1.Evidence{}
	var selections []*forayv1.Dossier_Selection
	for _, in := range j.Inputs {
		out := in.GetOutput()
		if in.Error != "" {
			j.failed = cmp.Or(j.failed, fmt.Sprintf("task %s did not finish: %s", in.TaskId, in.Error))
		}
		if in.Kind == "search" && out.GetArtifact() != "" {
			d, err := j.dossier(ctx, out.Artifact)
			if err != nil {
				return nil, fmt.Errorf("read the passages of task %s: %w", in.TaskId, err)
			}
			j.pagesRead += d.PagesRead
			j.blocked = cmp.Or(j.blocked, d.Blocked)
			j.cutShort = cmp.Or(j.cutShort, d.CutShort)
			j.unaided = cmp.Or(j.unaided, d.Unaided)
			maps.Copy(j.unread, d.Unread)
			j.visited = append(j.visited, d.Visited...)
			j.documents = append(j.documents, d.Documents...)
			selections = append(selections, d.Selections...)
			continue
		}
		more, err := j.quotesOf(ctx, in)
		if err != nil {
			return nil, fmt.Errorf("read the quotes of task %s: %w", in.TaskId, err)
		}
		selections = append(selections, more...)
	}
	for _, s := range selections {
		for _, p := range s.Passages {
			j.current[p.Url] = cmp.Or(j.current[p.Url], p)
		}
	}
	aspects := j.Brief.GetAspects()
	if len(aspects) == 0 {
		aspects = []*forayv1.Aspect{{Question: cmp.Or(j.Goal, j.Brief.GetGoal())}}
	}
	var cells []*cell
	for _, aspect := range aspects {
		cells = append(cells, j.newCell(aspect, selections))
	}
	return cells, nil
}

func (j *job) newCell(aspect *forayv1.Aspect, selections []*forayv1.Dossier_Selection) *cell {
	c := &cell{aspect: aspect}
	c.need.Picked = j.Brief.GetFollowUp()
	for _, s := range selections {
		if s.Aspect == aspect.Question || j.plain() {
			c.likeliestUnread = cmp.Or(c.likeliestUnread, s.LikeliestUnread)
			c.words = append(c.words, s.Queries...)
			c.need.Picked = c.need.Picked || s.Picked
		}
	}
	c.passages = j.passagesFor(c, selections)
	for _, f := range j.Brief.GetEarlier() {
		if f.Aspect == aspect.Question && f.Subject == j.Brief.GetSubject().GetName() {
			c.earlier = append(c.earlier, f)
		}
	}
	return c
}

// quotesOf takes what an input that is no search has to offer. The findings of
// another kind come as their worker sent them, before any check.
func (j *job) quotesOf(ctx context.Context, in *forayv1.Input) (selections []*forayv1.Dossier_Selection, err error) {
	j.other = cmp.Or(j.other, in.TaskId)
	if in.GetOutput().GetText() != "" {
		j.notes = append(j.notes, in.Output.Text)
	}
	for _, f := range in.GetOutput().GetFindings() {
		if !j.plain() && f.Subject != j.Brief.Subject.Name {
			continue
		}
		quotes := f.Evidence
		if in.Kind != kind {
			quotes, err = evidence.RealQuotes(ctx, j.Brief, quotes, j.Load)
			if err != nil {
				return nil, err
			}
		}
		if len(quotes) == 0 {
			j.unquoted = append(j.unquoted, f)
		}
		selections = append(selections, &forayv1.Dossier_Selection{Aspect: f.Aspect, Passages: quotes})
	}
	return selections, nil
}

func (j *job) dossier(ctx context.Context, name string) (*forayv1.Dossier, error) {
	data, err := j.Load(ctx, name)
	if err != nil {
		return nil, err
	}
	d := &forayv1.Dossier{}
	if err := proto.Unmarshal(data, d); err != nil {
		return nil, workers.Permanent(err)
	}
	return d, nil
}

// passagesFor takes from each selection in turn. The searches of a plain goal
// word their questions in their own way, so all of them count.
func (j *job) passagesFor(c *cell, selections []*forayv1.Dossier_Selection) (passages []*forayv1.Evidence) {
	limit := aspectPassages
	if j.plain() {
		limit = goalPassages
	}
	if c.need.Picked && j.HasModel() {
		limit = pickedPassages
	}
	limit = max(limit, j.maxQuotes())
	for rank := range limit {
		for _, s := range selections {
			if rank >= len(s.Passages) || s.Aspect != c.aspect.Question && !j.plain() {
				continue
			}
			if p := s.Passages[rank]; len(passages) < limit && p.Quote != "" && indexOf(passages, p) < 0 {
				passages = append(passages, p)
			}
		}
	}
	return passages
}

func indexOf(passages []*forayv1.Evidence, p *forayv1.Evidence) int {
	return slices.IndexFunc(passages, func(q *forayv1.Evidence) bool { return sameQuote(p, q) })
}

func sameQuote(a, b *forayv1.Evidence) bool {
	return a.Quote == b.Quote && a.Url == b.Url && a.Context == b.Context
}

// loadLibrary reads the documents, and finds each cell's passages in them. Of a
// document that is no longer stored, only the passages are read.
func (j *job) loadLibrary(ctx context.Context, cells []*cell) error {
	for _, d := range j.documents {
		err := j.loadDocument(ctx, d)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("read the stored page of %s: %w", d.Source.GetUrl(), err)
		}
	}
	for _, c := range cells {
		c.need.Page = value.Columns(c.aspect) != nil
		for _, p := range c.passages {
			c.need.Passages = append(c.need.Passages, j.library.AddPassage(p))
		}
	}
	j.short = j.library.IsShort()
	return nil
}

func (j *job) loadDocument(ctx context.Context, d *forayv1.Dossier_Document) error {
	text, err := j.page(ctx, d.Source.GetSha256())
	if err != nil {
		return err
	}
	data, err := j.Load(ctx, d.Layout)
	if err != nil {
		return err
	}
	layout := &forayv1.Layout{}
	if err := proto.Unmarshal(data, layout); err != nil {
		return workers.Permanent(err)
	}
	j.library.AddPage(d.Source, string(text), layout)
	return nil
}

// readable reports whether a model has anything to read for a cell. It reads short sources even if no word matches.
func (j *job) readable(c *cell) bool { return len(c.passages) > 0 || len(j.bearing(c)) > 0 }
