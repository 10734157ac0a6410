package search

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/passage"
	"github.com/foray/foray/internal/source/folder"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

type folderArgs struct {
	Folder    string     `json:"folder" jsonschema:"One of the brief's folders"`
	Questions []question `json:"questions"`
}

type question struct {
	Text    string   `json:"text"`
	Words   []string `json:"words,omitempty" jsonschema:"Phrases that rank passages together with the question"`
	Queries []string `json:"queries,omitempty" jsonschema:"Other wordings of the question"`
	Lookups []lookup `json:"lookups,omitempty" jsonschema:"Look-ups whose passages are all wanted"`
	Skip    []string `json:"skip,omitempty" jsonschema:"Passages that are not wanted again"`
}

type folderResult struct {
	At    time.Time `json:"at"`
	Pages int       `json:"pages"`
	// Passages holds a list for each question.
	Passages [][]citation `json:"passages"`
	// Documents holds the pages that a model may read beyond those passages.
	Documents []storedDocument `json:"documents,omitempty"`
	// Copies holds the files that are kept for the next run to compare with.
	Copies []pageCopy `json:"copies,omitempty"`
	// Extent says how much text there is, and Language which language most of it is in, if that is clear.
	Extent   extent `json:"extent,omitzero"`
	Language string `json:"language,omitempty"`
	// Likeliest holds, for each question, the likelihood of the likeliest document that was read.
	Likeliest []float64 `json:"likeliest,omitempty"`
	// TooOld says that the study's age limit left some documents out.
	TooOld bool `json:"too_old,omitempty"`
	// UnreadOmitted counts the unreadable documents that are not in Unread.
	Unread        []unread `json:"unread,omitempty"`
	UnreadOmitted int      `json:"unread_omitted,omitempty"`
	// Notice is set if the embedding model failed.
	Notice string `json:"notice,omitempty"`
}

// merge adds what an earlier search of the folder found, for one that could not rank by meaning as that did.
func (f *folderResult) merge(earlier folderResult) {
	for i := range f.Passages {
		f.Passages[i] = interleave(earlier.Passages[i], f.Passages[i])
	}
	for _, d := range earlier.Documents {
		if !slices.ContainsFunc(f.Documents, func(has storedDocument) bool { return has.Source.URL == d.Source.URL }) {
			f.Documents = append(f.Documents, d)
		}
	}
	f.Copies = slices.Concat(earlier.Copies, f.Copies)
}

type unread struct {
	URL string `json:"url"`
	Why string `json:"why"`
}

// foldersOf returns the subject's folder, if it has one, and then the shared ones.
func foldersOf(brief *forayv1.Brief) (paths []string) {
	for _, source := range append([]string{brief.GetSubject().GetFolder()}, brief.GetSources()...) {
		if source != "" && parseWeb(source) == nil && !slices.Contains(paths, source) {
			paths = append(paths, source)
		}
	}
	return paths
}

func (s *searcher) folderTool() workers.Tool {
	const description = `Search every document in one of the brief's folders, for all questions at once, ` +
		`and keep the pages of the best passages. Do not use it for a web address or for any other folder. ` +
		`Example: {"folder": "/docs/acme", "questions": [{"text": "Is there single sign-on?", "queries": ["SAML"]}]}`
	tool := workers.NewTool(toolFolder, description, s.searchFolder)
	tool.Timeout = time.Hour // the task's brake on time is the bound
	return tool
}

func (s *searcher) searchFolder(ctx context.Context, args folderArgs) (folderResult, error) {
	t := workers.TaskOf(ctx)
	result := folderResult{At: time.Now().UTC().Truncate(time.Second)}
	f, c, err := s.readFolder(ctx, t.Brief, args.Folder)
	if err != nil {
		return result, err
	}
	result.Pages = len(f.Pages)
	isOld := func(p *page.Page) bool { return tooOld(t.Brief, p.Published, result.At) }
	result.TooOld = slices.ContainsFunc(f.Pages, isOld)
	result.Extent = c.extent()
	result.Language = languageOf(c.pages)
	result.Unread = mostImportant(t.Brief, f.Unread)
	result.UnreadOmitted = len(f.Unread) - len(result.Unread)
	result.Likeliest = likeliest(f.Pages, args.Questions, t.Brief.GetSubject().GetName())
	// Embedding gives up early enough for the ranking by words to be handed in.
	embedding := ctx
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		embedding, cancel = context.WithTimeout(ctx, time.Until(deadline)*3/4)
		defer cancel()
	}
	ranker := newRanker(t)
	archive := newArchive(t)
	for _, q := range args.Questions {
		ranked, _ := ranker.rank(embedding, c, passage.Query{Question: q.Text, Extra: q.Words}, q.Skip)
		ranked = c.include(c.widen(ctx, ranked, q.Queries, q.Skip), c.lookUpAll(ctx, q.Lookups))
		cited, err := archive.cite(ctx, ranked)
		if err != nil {
			return result, storeError(err)
		}
		result.Passages = append(result.Passages, cited)
	}
	result.Documents, err = archive.documents(ctx, c.whole)
	if err != nil {
		return result, storeError(err)
	}
	result.Copies, err = copyFiles(ctx, archive, args.Folder, f.Pages, result.At)
	if err != nil {
		return result, storeError(err)
	}
	result.Notice = ranker.notice()
	return result, nil
}

// mostImportant returns those of a folder's unreadable documents that are listed.
func mostImportant(brief *forayv1.Brief, all []folder.Unread) (list []unread) {
	importance := map[string]float64{}
	for _, u := range all {
		importance[u.URL] = importanceOf(brief, u.URL, fileProspect(u.URL))
		list = append(list, unread{u.URL, u.Err.Error()})
	}
	slices.SortStableFunc(list, func(a, b unread) int { return cmp.Compare(importance[b.URL], importance[a.URL]) })
	return head(list, maxUnread)
}

// likeliest returns, for each question, the highest likelihood that the name of one of the pages has.
func likeliest(pages []*page.Page, questions []question, subject string) []float64 {
	var names []string
	for _, p := range pages {
		names = append(names, fileProspect(p.URL).labels...)
	}
	names = tidy.Distinct(names)
	best := make([]float64, len(questions))
	for i, q := range questions {
		best[i] = passage.Likelihood(q.Text, subject, names)
	}
	return best
}

// codeStore marks a failure of ours, which says nothing about the source.
const codeStore = "store"

func storeError(err error) error {
	return &workers.ToolError{Code: codeStore, Why: err.Error(), Transient: true}
}

// readFolder reaches the disk and the clock, so only a tool may call it.
func (s *searcher) readFolder(ctx context.Context, brief *forayv1.Brief, path string) (*folder.Folder, *corpus, error) {
	if !slices.Contains(foldersOf(brief), path) {
		return nil, nil, errors.New("that folder is not one of the brief's")
	}
	if s.cfg.ConfineFolders && len(s.cfg.Roots) == 0 {
		return nil, nil, errors.New("this worker may read no folder; its operator can list some as roots")
	}
	f, err := s.folders.Read(ctx, path)
	if err != nil {
		return nil, nil, err
	}
	now := time.Now()
	subject := brief.GetSubject()
	pages := slices.DeleteFunc(slices.Clone(f.Pages), func(p *page.Page) bool { return tooOld(brief, p.Published, now) })
	switch {
	case subject != nil && path != subject.GetFolder():
		// A name in the folder's own path says nothing of each document in it.
		return f, newCorpus(brief, nil, pages, folder.URL(path)+"/"), nil
	case len(pages) < len(f.Pages):
		return f, newCorpus(brief, pages, nil, ""), nil
	}
	return f, corpusOf(brief, f.Index(), pages), nil
}

// searchFolders searches each folder for every aspect. A folder that was
// searched before keeps its result if this search is not let through.
func (r *research) searchFolders(ctx context.Context) error {
	var questions []question
	for _, a := range r.aspects {
		questions = append(questions, question{
			Text: a.question, Words: a.query().Extra, Queries: a.queries, Lookups: a.lookups, Skip: a.judged,
		})
	}
	if len(questions) == 0 {
		return nil
	}
	for _, path := range foldersOf(r.task.Brief) {
		result, err := workers.Call[folderResult](ctx, r.task, toolFolder, folderArgs{path, questions})
		if failure, ok := asToolError(err); ok && failure.Code != codeStore {
			own := path == r.task.Brief.GetSubject().GetFolder()
			r.fail(folder.URL(path), miss{prospect: startProspect(own), reason: failure.Why})
			continue
		}
		if err != nil {
			return r.ignoreStop(err)
		}
		if earlier, again := r.folders[path]; again && result.Notice != "" {
			result.merge(earlier)
		}
		r.folders[path] = result
		for _, u := range result.Unread {
			r.fail(u.URL, miss{prospect: fileProspect(u.URL), reason: u.Why})
		}
		if result.TooOld {
			r.task.Notice(noticeTooOld)
		}
		if result.Pages == 0 {
			r.noteFailure(path + " holds no document with text that foray can read")
		}
		if result.Notice != "" {
			r.task.Notice(result.Notice)
		}
	}
	return nil
}
