package search

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/passage"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

// research is the state of one task. All of it follows from the brief and from
// recorded results, and it changes only between calls.
type research struct {
	searcher *searcher
	task     *workers.Task
	names    names
	rules    rules
	aspects  []*aspect
	memory   memory
	// baseline is what the run to compare with kept of the pages.
	baseline copies
	// first is the dossier that a follow-up goes on from, and firstOutput what came with it.
	first       *forayv1.Dossier
	firstOutput *forayv1.Output

	sites []*site
	// foundSite is the site that was taken for a subject that named none.
	foundSite string
	// choiceAsked says that the model has been asked to choose that site.
	choiceAsked bool
	// clarification is the question that it put to a person, with the answer.
	clarification string
	frontier      frontier
	sitemaps      []string
	// guesses holds the sitemaps and the llms.txt that nothing names. That one cannot be read is no news.
	guesses []string
	waves   int
	// calls counts the calls of each tool.
	calls map[string]int
	// stopped says that no further call would be let through.
	stopped bool
	// waitedForRoom says that the process was short of memory for pages.
	waitedForRoom bool

	read    []*readPage
	folders map[string]folderResult
	unread  map[string]miss
	// firstFailure is the first reason why something could not be read.
	firstFailure string
	unaided      *forayv1.Dossier_Unaided

	// corpus indexes read[:indexed].
	corpus  *corpus
	indexed int
	// pagesRanked is how many pages had been read when the aspects' passages were ranked.
	pagesRanked int
	ranker      *ranker
}

type aspect struct {
	question string
	// words are the study's phrases for it. They rank passages and links together with the question.
	words []string
	// translation holds the question and its words in the language of the sources,
	// and translated is the fingerprint of what was translated into which.
	translation []string
	translated  uint32
	// lookups are those of the agent that found something, in this search or an earlier one.
	lookups []lookup
	// found holds the web passages that they gave.
	found []passage.Passage
	// queries are other wordings, from memory and from the model.
	queries []string
	// recalled is how many of them came from memory.
	recalled int
	// fruitless holds the queries of the agent that found nothing.
	fruitless []string
	// judged holds the passages that a follow-up's first search gave.
	judged []string
	// tried holds that search's queries.
	tried []string
	hint  *forayv1.Hint
	// ranked holds the best web passages for the question itself.
	ranked []passage.Passage
}

// query is the question with its words.
func (a *aspect) query() passage.Query {
	return passage.Query{Question: a.question, Extra: slices.Concat(a.translation, a.words)}
}

// picked reports whether any of its passages may be one that the agent found, so that none may be left out.
func (a *aspect) picked() bool { return len(a.lookups)+len(a.found) > 0 }

// wordings lists all that was searched for beside the question.
func (a *aspect) wordings() []string {
	return tidy.List(slices.Concat(a.words, a.translation, a.tried, a.queries, a.fruitless))
}

type readPage struct {
	*page.Page
	id string
	at time.Time
	// address is its URL, and asked the candidate that led there. Both are nil for a tool's page.
	address *url.URL
	asked   *candidate
	// own says that it is on the subject's site.
	own bool
	// excluded says that it may not be quoted: it is too old, or about a namesake.
	excluded bool
	// fromTool says that one of Config.Tools returned it. Such pages share a URL.
	fromTool bool
	text     string
	// changed says that the text is new, or differs from what the last run read.
	changed bool
	// copy names the blob that its fetch stored its text in, if that did.
	copy string
}

func (s *searcher) run(ctx context.Context, t *workers.Task) (workers.Result, error) {
	r := &research{
		searcher: s, task: t, names: namesOf(t.Brief.GetSubject()), rules: s.rulesOf(t.Brief), ranker: newRanker(t),
		frontier: newFrontier(), calls: map[string]int{}, folders: map[string]folderResult{},
		unread: map[string]miss{},
	}
	for _, a := range t.Brief.GetAspects() {
		r.aspects = append(r.aspects, &aspect{question: a.Question, words: a.Words})
	}
	if question := cmp.Or(t.Goal, t.Brief.GetGoal()); len(r.aspects) == 0 && question != "" {
		r.aspects = []*aspect{{question: question}}
	}
	steps := []func(context.Context) error{
		r.recall, r.resume, r.loadBaseline, r.searchFolders, r.findSites, r.firstPass, r.runAgent, r.lastPass,
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return workers.Result{}, err
		}
	}
	return r.result(ctx)
}

// resume takes up the first search's dossier in a follow-up.
func (r *research) resume(ctx context.Context) error {
	for _, in := range r.task.Inputs {
		if !r.task.Brief.GetFollowUp() || in.Kind != "search" || in.GetOutput().GetArtifact() == "" {
			continue
		}
		data, err := r.task.Load(ctx, in.Output.Artifact)
		if err == nil {
			r.first = &forayv1.Dossier{}
			r.firstOutput = in.Output
			r.foundSite = in.Output.Site
			err = proto.Unmarshal(data, r.first)
		}
		if err != nil {
			return fmt.Errorf("load the first search's dossier: %w", err)
		}
	}
	for _, a := range r.aspects {
		for _, s := range r.first.GetSelections() {
			if s.Aspect != a.question {
				continue
			}
			a.tried = s.Queries
			for _, e := range s.Passages {
				a.judged = append(a.judged, e.Quote)
			}
		}
	}
	return nil
}

// ignoreStop returns err, unless it is a brake or a cap: the task then goes on with what it has.
func (r *research) ignoreStop(err error) error {
	stop, ok := asStop(err)
	if !ok {
		return err
	}
	if stop.Reason == "time" && r.waitedForRoom {
		r.task.Notice(noticeShortOfMemory)
	}
	r.stopped = r.stopped || stop.Reason == "time" || stop.Reason == "tool_calls"
	return nil
}

// fatal returns the error with which a task must end after a loop, if any. Any
// other failure of the model is only a notice.
func (r *research) fatal(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if waiting := r.task.Waiting(); waiting != nil {
		return waiting
	}
	if err != nil {
		r.task.Notice("Search went on without the model: " + err.Error())
	}
	return nil
}

func (r *research) left(tool string) int { return r.task.Limit(tool) - r.calls[tool] }

// pages returns the corpus of the web pages read so far.
func (r *research) pages() *corpus {
	if r.corpus == nil || r.indexed < len(r.read) {
		var own, shared []*page.Page
		for _, p := range r.read {
			if p.own && !p.excluded {
				own = append(own, p.Page)
			} else if !p.excluded {
				shared = append(shared, p.Page)
			}
		}
		r.corpus = newCorpus(r.task.Brief, own, shared, "")
		r.indexed = len(r.read)
	}
	return r.corpus
}

// rank brings each aspect's passages up to date. If the embedding model has
// failed since the last ranking, that ranking is kept over one by words alone.
func (r *research) rank(ctx context.Context) {
	if r.pagesRanked == len(r.read) {
		return
	}
	byMeaning := r.pagesRanked > 0 && r.ranker.failure == nil
	for _, a := range r.aspects {
		found, ok := r.ranker.rank(ctx, r.pages(), a.query(), a.judged)
		if ok || !byMeaning || len(a.ranked) == 0 {
			a.ranked = found
		}
	}
	r.pagesRanked = len(r.read)
	if notice := r.ranker.notice(); notice != "" {
		r.task.Notice(notice)
	}
}

func (r *research) pagesRead() int {
	n := len(r.read)
	for _, f := range r.folders {
		n += f.Pages
	}
	return n
}
