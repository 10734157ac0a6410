package custom

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/domain/evidence"
	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/passage"
	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

const (
	// inputBytes is the most that a model is shown of its inputs.
	inputBytes = 24_000
	// pageBytes is the most that it is shown of one page at a time.
	pageBytes = 3500
)

// source is text that may be quoted: a page that a tool returned, or a quote that an input holds.
type source struct {
	number int
	// origin says where the text is from. For a page, it has no quote.
	origin *forayv1.Evidence
	text   string
	// index is nil for a quote.
	index func() *passage.Index
	// queries holds the words that the model has searched it for, latest first.
	queries []string
	// grounds are the quotes that a computed source rests on.
	grounds []*forayv1.Evidence
}

// gather takes the sources and the background from the inputs.
func (j *job) gather(ctx context.Context) error {
	for _, in := range j.Inputs {
		out := in.GetOutput()
		if in.Error != "" {
			j.obstacle = fmt.Sprintf("task %s did not finish: %s", in.TaskId, in.Error)
			j.background = append(j.background, j.obstacle)
		}
		j.takeFindings(out.GetFindings())
		if out.GetText() != "" {
			j.background = append(j.background, fmt.Sprintf("Task %s said: %s", in.TaskId, out.Text))
		}
		if in.Kind != "search" || out.GetArtifact() == "" {
			continue
		}
		if err := j.takePassages(ctx, out.Artifact); err != nil {
			return fmt.Errorf("read the passages of task %s: %w", in.TaskId, err)
		}
	}
	j.takeFindings(j.Brief.GetFindings())
	j.given = len(j.sources)
	j.allowGivenAddresses()
	return nil
}

// takePassages takes those of a search's dossier. The best of each aspect come first, as the last may not be shown.
func (j *job) takePassages(ctx context.Context, artifact string) error {
	data, err := j.Load(ctx, artifact)
	if err != nil {
		return err
	}
	var dossier forayv1.Dossier
	if err := proto.Unmarshal(data, &dossier); err != nil {
		return err
	}
	j.obstacle = cmp.Or(j.obstacle, dossier.Blocked)
	depth := 0
	for _, s := range dossier.Selections {
		depth = max(depth, len(s.Passages))
	}
	for rank := range depth {
		for _, s := range dossier.Selections {
			if rank < len(s.Passages) {
				j.takeQuote(s.Passages[rank])
			}
		}
	}
	return nil
}

func (j *job) takeFindings(findings []*forayv1.Finding) {
	for _, f := range findings {
		line := fmt.Sprintf("%s: %s: %s (%s",
			cmp.Or(f.Subject, "Finding"), f.Aspect, cmp.Or(f.Value, "no answer"), enum.Word(f.Status))
		if f.Partial {
			line += ", incomplete"
		}
		for _, e := range f.Evidence {
			line += fmt.Sprintf(", source %d", j.takeQuote(e))
		}
		j.background = append(j.background, line+")")
		if len(f.Evidence) == 0 && f.Status != forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND {
			j.obstacle = cmp.Or(j.obstacle, f.Reason)
		}
	}
}

// takeQuote adds a quote as a source, unless it is one already, and returns its number.
func (j *job) takeQuote(e *forayv1.Evidence) int {
	i := slices.IndexFunc(j.sources, func(s *source) bool { return sameQuote(s.origin, e) })
	if i >= 0 {
		return i + 1
	}
	j.sources = append(j.sources, &source{number: len(j.sources) + 1, origin: e, text: e.Quote})
	return len(j.sources)
}

// sameQuote compares contexts too: under another plan's heading, the same words say something else.
func sameQuote(a, b *forayv1.Evidence) bool {
	return a.Quote == b.Quote && a.Url == b.Url && a.Context == b.Context
}

// takePage stores a tool's page. The kit has masked the result that it is from.
func (j *job) takePage(ctx context.Context, p *page.Page, at time.Time) (s *source, err error) {
	s = &source{
		number: len(j.sources) + 1, text: p.Text(),
		origin: &forayv1.Evidence{Url: p.URL, Title: j.Mask(p.Title), FetchedAt: timestamppb.New(at)},
		index:  sync.OnceValue(func() *passage.Index { return passage.NewIndex([]*page.Page{p}) }),
	}
	if !p.Published.IsZero() {
		s.origin.PublishedAt = timestamppb.New(p.Published)
	}
	s.origin.Sha256, err = j.Store(ctx, []byte(s.text))
	if err != nil {
		return nil, fmt.Errorf("store a page: %w", err)
	}
	j.sources = append(j.sources, s)
	return s, nil
}

// inputs shows what the task was given, in about so many bytes.
func (j *job) inputs(room int) string {
	var b strings.Builder
	b.WriteString(cut.Bytes(strings.Join(j.background, "\n"), room/2))
	for _, s := range j.sources[:j.given] {
		if b.Len() > room {
			fmt.Fprintf(&b, "\n\n%d more sources are not shown.", j.given-s.number+1)
			break
		}
		b.WriteString("\n\n" + s.heading() + s.text)
	}
	if b.Len() == 0 {
		return ""
	}
	return "\nWhat earlier tasks found:\n" + workers.Fence(strings.TrimSpace(b.String())) + "\n"
}

// index lists the sources that tools have returned, for a model whose earlier rounds were folded away.
func (j *job) index() string {
	var b strings.Builder
	for _, s := range j.sources[j.given:] {
		b.WriteString(s.heading())
	}
	return cut.Bytes(b.String(), 4000)
}

func (s *source) heading() string {
	// The title of a tool's result begins with the tool's name, which its address has too.
	title := strings.TrimPrefix(s.origin.Title, strings.TrimPrefix(s.origin.Url, page.ToolScheme)+" ")
	heading := fmt.Sprintf("Source %d (%s):\n", s.number, cut.Bytes(strings.TrimSpace(s.origin.Url+" "+title), 250))
	if s.origin.Context != "" {
		heading += "Under: " + s.origin.Context + "\n"
	}
	return heading
}

// show returns the source, or of a long one its start and what best fits some queries.
func (s *source) show(ctx context.Context, room int, queries []string) string {
	if len(s.text) <= room || s.index == nil {
		return s.heading() + s.text
	}
	fitting := s.find(ctx, room*3/4, append(slices.Clone(s.queries), queries...))
	start := cut.Bytes(s.text, room-len(fitting))
	return fmt.Sprintf("%s%s\n…\n%s[Only parts of its %d bytes are shown.]", s.heading(), start, fitting, len(s.text))
}

// find returns the best passages for each query in turn.
func (s *source) find(ctx context.Context, room int, queries []string) string {
	const depth = 4
	var found [depth][]string
	for _, query := range queries {
		// With no embedder and no cancellation, a search cannot fail.
		hits, _ := s.index().Search(context.WithoutCancel(ctx), passage.Query{Question: cut.Bytes(query, 400), Limit: depth})
		for rank, hit := range hits {
			found[rank] = append(found[rank], hit.Text)
		}
	}
	var b strings.Builder
	for _, text := range slices.Concat(found[:]...) {
		if b.Len()+len(text)+len("\n…\n") <= room && !strings.Contains(b.String(), text) {
			b.WriteString(text + "\n…\n")
		}
	}
	return b.String()
}

// cite returns the evidence for a model's quote, preceded by any quotes that its source was computed from.
// Only the quote's place is the model's choice: its words are the source's.
func (j *job) cite(number int, quote string) ([]*forayv1.Evidence, error) {
	if number < 1 || number > len(j.sources) {
		return nil, fmt.Errorf("there is no source %d", number)
	}
	s := j.sources[number-1]
	e := proto.CloneOf(s.origin)
	switch {
	case s.grounds != nil: // as much of the program as fits, and the result
		e.Quote = s.text
		for utf8.RuneCountInString(e.Quote) > evidence.MaxQuote {
			_, e.Quote, _ = strings.Cut(e.Quote, "\n")
		}
	case strings.TrimSpace(quote) == s.text && utf8.RuneCountInString(s.text) <= evidence.MaxQuote:
		e.Quote = s.text // it may be too short to locate
	default:
		located, ok := evidence.Locate(quote, s.text)
		if !ok {
			const text = "a quote is not in source %d: copy one stretch of up to %d characters exactly"
			return nil, fmt.Errorf(text, number, evidence.MaxQuote)
		}
		e.Quote = located
	}
	return append(slices.Clone(s.grounds), e), nil
}
