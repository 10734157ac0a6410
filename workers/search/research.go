package search

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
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

func (r *research) result(ctx context.Context) (workers.Result, error) {
	r.rank(ctx)
	dossier := r.coverage()
	result := workers.Result{Site: r.foundSite, Exhausted: r.exhausted()}
	result.Unread, result.UnreadOmitted = r.listUnread(dossier)
	archive := newArchive(r.task)
	for i, a := range r.aspects {
		web := r.pages().include(r.webPassages(ctx, a), a.found)
		passages, err := r.evidence(ctx, archive, i, web)
		if err != nil {
			return result, fmt.Errorf("store a page: %w", err)
		}
		dossier.Selections = append(dossier.Selections, &forayv1.Dossier_Selection{
			Aspect: a.question, Passages: passages, Queries: a.wordings(), Picked: a.picked(),
			LikeliestUnread: r.likeliestUnread(i, dossier.Unread),
		})
		if r.pagesRead() > 0 {
			result.Hints = append(result.Hints, r.hint(a, web))
		}
	}
	if len(result.Hints) > 0 {
		visits := r.visits()
		survey, err := r.survey(ctx, visits)
		if err != nil {
			return result, fmt.Errorf("store the addresses that were seen: %w", err)
		}
		result.Hints[0].Survey = survey
		r.noticeOverdue(visits)
	}
	documents, err := r.documents(ctx, archive)
	if err != nil {
		return result, fmt.Errorf("store a page: %w", err)
	}
	dossier.Documents = documents
	result.PageComparison, err = r.comparePages(ctx)
	if err != nil {
		return result, fmt.Errorf("compare the pages with their earlier copies: %w", err)
	}
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(dossier)
	if err != nil {
		return result, workers.Permanent(fmt.Errorf("write the dossier: %w", err))
	}
	result.Artifact, err = r.task.Store(ctx, data)
	return result, err
}

// coverage returns a dossier that says what was and was not read.
func (r *research) coverage() *forayv1.Dossier {
	d := &forayv1.Dossier{Visited: slices.Clone(r.first.GetVisited()), Unread: r.unreadReasons(), Unaided: r.unaided}
	for _, p := range r.read {
		if !slices.Contains(r.first.GetVisited(), p.URL) {
			d.Visited = append(d.Visited, p.URL)
		}
	}
	inFolders := max(r.pagesRead()-len(r.read), int(r.first.GetPagesRead())-len(r.first.GetVisited()))
	d.PagesRead = int32(inFolders + len(d.Visited))
	stop := r.task.Stopped()
	if stop != nil && stop.Capped {
		d.CutShort = stop.Reason
	}
	switch {
	case d.PagesRead > 0 || d.CutShort != "":
	case r.firstFailure == "" && stop != nil:
		d.Blocked = stop.Error() + " before a page was read"
	default:
		d.Blocked = validUTF8(r.firstFailure)
	}
	return d
}

// validUTF8 mends text from a file's name, which protobuf would refuse.
func validUTF8(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// evidence merges the passages of the ith aspect: those of the subject's folder,
// the web and the shared folders in turn.
func (r *research) evidence(
	ctx context.Context, archive *archive, i int, web []passage.Passage,
) ([]*forayv1.Evidence, error) {
	cited, err := archive.cite(ctx, web)
	if err != nil {
		return nil, err
	}
	var fromOwnFolder, fromWeb []*forayv1.Evidence
	var fromSharedFolders [][]*forayv1.Evidence
	for _, c := range cited {
		isSource := func(p *readPage) bool { return p.URL == c.URL && archive.stored[p.Page].name == c.SHA256 }
		p := r.read[slices.IndexFunc(r.read, isSource)]
		fromWeb = append(fromWeb, c.evidence(p.at, r.partyOf(p)))
	}
	for _, path := range foldersOf(r.task.Brief) {
		found, ok := r.folders[path]
		if !ok {
			continue
		}
		own := path == r.task.Brief.GetSubject().GetFolder()
		var list []*forayv1.Evidence
		for _, c := range found.Passages[i] {
			list = append(list, c.evidence(found.At, r.party(own)))
		}
		if own {
			fromOwnFolder = list
		} else {
			fromSharedFolders = append(fromSharedFolders, list)
		}
	}
	lists := append([][]*forayv1.Evidence{fromOwnFolder, fromWeb}, fromSharedFolders...)
	picked := r.aspects[i].picked()
	var merged []*forayv1.Evidence
	for _, e := range interleave(lists...) {
		repeats := func(m *forayv1.Evidence) bool {
			return m.Quote == e.Quote && (!picked || m.Url == e.Url && m.Context == e.Context)
		}
		if !slices.ContainsFunc(merged, repeats) {
			merged = append(merged, e)
		}
	}
	if picked {
		return merged, nil
	}
	return head(merged, max(perAspect+perQueries, len(cited))), nil
}

// party is unspecified for a plain goal, which has no vendor.
func (r *research) party(own bool) forayv1.Party {
	switch {
	case r.task.Brief.GetSubject() == nil:
		return forayv1.Party_PARTY_UNSPECIFIED
	case own:
		return forayv1.Party_PARTY_VENDOR
	}
	return forayv1.Party_PARTY_THIRD_PARTY
}
