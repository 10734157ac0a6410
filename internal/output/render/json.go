package render

import (
	"cmp"
	"encoding/json"
	"io"
	"time"

	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/domain/value"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// jsonFormat changes only when a field is renamed, removed or given a new meaning.
const jsonFormat = 1

type jsonResult struct {
	Format        int               `json:"format"`
	RunID         string            `json:"run_id"`
	TraceID       string            `json:"trace_id"`
	Status        string            `json:"status"`
	StopReason    string            `json:"stop_reason"`
	Error         string            `json:"error,omitempty"`
	Goal          string            `json:"goal"`
	Model         string            `json:"model"`
	Since         string            `json:"since,omitempty"`
	Takeaways     []jsonTakeaway    `json:"takeaways"`
	Brief         *jsonBrief        `json:"brief"`
	Dropped       []jsonDropped     `json:"dropped_sentences,omitempty"`
	Usage         JSONUsage         `json:"usage"`
	Findings      []jsonFinding     `json:"findings"`
	Changes       []jsonChange      `json:"changes"`
	PageChanges   []jsonPageChange  `json:"page_changes"`
	PageCheck     *jsonPageCheck    `json:"page_check,omitempty"`
	Gaps          []gap             `json:"gaps"`
	Unread        []jsonUnread      `json:"unread"`
	UnreadOmitted int32             `json:"unread_omitted,omitempty"`
	Discovery     *jsonDiscovery    `json:"discovery,omitempty"`
	Notices       []string          `json:"notices"`
	Sites         map[string]string `json:"sites,omitempty"`
	ForkedFrom    string            `json:"forked_from,omitempty"`
	Waits         []JSONWait        `json:"waits,omitempty"`
	Deliveries    []jsonDelivery    `json:"deliveries,omitempty"`
	Notes         []jsonNote        `json:"unchecked_notes,omitempty"`
}

type jsonTakeaway struct {
	Text      string   `json:"text"`
	Findings  []string `json:"findings"`
	Inference bool     `json:"inference"`
}

type jsonFinding struct {
	ID            string         `json:"id"`
	Key           string         `json:"key"`
	Subject       string         `json:"subject"`
	Aspect        string         `json:"aspect"`
	Status        string         `json:"status"`
	Reason        string         `json:"reason"`
	Value         string         `json:"value"`
	TypedValue    any            `json:"typed_value"`
	Origin        string         `json:"origin"`
	Stale         bool           `json:"stale"`
	SourceChanged bool           `json:"source_changed,omitempty"`
	Uncompared    string         `json:"uncompared,omitempty"`
	PinnedBy      string         `json:"pinned_by,omitempty"`
	PinNote       string         `json:"pin_note,omitempty"`
	PagesRead     int32          `json:"pages_read"`
	Evidence      []jsonEvidence `json:"evidence"`
	Partial       bool           `json:"partial"`
	Formula       string         `json:"formula"`
	Parts         []jsonPart     `json:"parts"`
	Refused       []jsonRefusal  `json:"refused"`
	Searched      *jsonSearched  `json:"searched,omitempty"`
}

type jsonPart struct {
	Value    string  `json:"value"`
	Formula  string  `json:"formula"`
	Evidence []int32 `json:"evidence"`
}

type jsonRefusal struct {
	Value    string         `json:"value"`
	Reason   string         `json:"reason"`
	Evidence []jsonEvidence `json:"evidence"`
}

type jsonSearched struct {
	Read   []string `json:"read"`
	Unread []string `json:"unread"`
	Words  []string `json:"words"`
}

type jsonEvidence struct {
	Quote       string     `json:"quote"`
	URL         string     `json:"url"`
	FetchedAt   string     `json:"fetched_at"`
	SHA256      string     `json:"sha256"`
	Context     string     `json:"context,omitempty"`
	Title       string     `json:"title,omitempty"`
	PublishedAt string     `json:"published_at,omitempty"`
	Page        int32      `json:"page,omitempty"`
	Party       string     `json:"party,omitempty"`
	Place       *jsonPlace `json:"place,omitempty"`
	Extractor   int32      `json:"extractor,omitempty"`
}

type jsonChange struct {
	Subject        string          `json:"subject"`
	Aspect         string          `json:"aspect"`
	Before         string          `json:"before"`
	After          string          `json:"after"`
	BeforeStatus   string          `json:"before_status"`
	AfterStatus    string          `json:"after_status"`
	BeforeEvidence []jsonEvidence  `json:"before_evidence"`
	AfterEvidence  []jsonEvidence  `json:"after_evidence"`
	BeforePartial  bool            `json:"before_partial,omitempty"`
	AfterPartial   bool            `json:"after_partial,omitempty"`
	Kind           string          `json:"kind"`
	Prices         []jsonPriceMove `json:"prices"`
	DriftedFrom    string          `json:"drifted_from,omitempty"`
}

// JSON writes result.json.
func JSON(w io.Writer, run *forayv1.Run) error {
	written, err := briefJSON(run)
	if err != nil {
		return err
	}
	out := jsonResult{
		Format: jsonFormat, RunID: run.GetId(), TraceID: run.GetTraceId(),
		Status: Status(run.GetStatus()), StopReason: run.GetStopReason(), Error: run.GetError(),
		Goal: run.GetStudy().GetGoal(), Model: cmp.Or(run.GetModel(), "none"), Since: run.GetSince(),
		ForkedFrom: run.GetForkedFrom(), Waits: JSONWaits(run.GetWaits()), Deliveries: deliveries(run), Notes: notes(run),
		Takeaways: each(run.GetTakeaways(), func(t *forayv1.Takeaway) jsonTakeaway {
			return jsonTakeaway{t.GetText(), list(t.GetFindings()), t.GetInference()}
		}),
		Brief: written, Dropped: each(run.GetBrief().GetDropped(), droppedJSON),
		Usage:    UsageJSON(run.GetUsage()),
		Findings: each(run.GetFindings(), findingJSON),
		Changes:  each(run.GetChanges(), changeJSON),
		Gaps:     list(gaps(run)),
		Unread:   each(run.GetUnread(), unreadJSON), UnreadOmitted: run.GetUnreadOmitted(),
		Notices: list(run.GetNotices()),
		Sites:   run.GetSites(), Discovery: discoveryJSON(run.GetDiscovery()),

		PageChanges: each(run.GetPageChanges(), pageChangeJSON),
		PageCheck:   pageCheckJSON(run.GetPageCheck()),
	}
	return encode(w, out)
}

// ChangesJSON writes an object with the fields of result.json that say what changed, and what was not read.
func ChangesJSON(w io.Writer, run *forayv1.Run) error {
	return encode(w, struct {
		jsonDiff
		Unread        []jsonUnread `json:"unread"`
		UnreadOmitted int32        `json:"unread_omitted,omitempty"`
	}{diffJSON(run.Changes, run.PageChanges, run.PageCheck), each(run.Unread, unreadJSON), run.UnreadOmitted})
}

func encode(w io.Writer, v any) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(v)
}

func findingJSON(f *forayv1.Finding) jsonFinding {
	out := jsonFinding{
		ID: f.GetId(), Key: f.GetKey(), Subject: f.GetSubject(), Aspect: f.GetAspect(), Status: findingStatus(f),
		Reason: f.GetReason(), Value: f.GetValue(), TypedValue: value.Show(f.GetTypedValue()).JSON,
		Origin: origin(f), Stale: f.GetStale(), SourceChanged: f.GetSourceChanged(), Uncompared: f.GetUncompared(),
		PinnedBy: f.GetPinnedBy(), PinNote: f.GetPinNote(),
		PagesRead: f.GetPagesRead(), Evidence: each(f.GetEvidence(), evidenceJSON),
		Partial: f.GetPartial(), Formula: f.GetFormula(),
		Parts: each(f.GetParts(), func(p *forayv1.Part) jsonPart {
			return jsonPart{p.GetValue(), p.GetFormula(), list(p.GetEvidence())}
		}),
		Refused: each(f.GetRefused(), func(r *forayv1.Refusal) jsonRefusal {
			return jsonRefusal{r.GetValue(), r.GetReason(), each(r.GetEvidence(), evidenceJSON)}
		}),
	}
	if s := f.GetSearched(); s != nil {
		out.Searched = &jsonSearched{list(s.Read), list(s.Unread), list(s.Words)}
	}
	return out
}

// origin is always one of the documented words: a cell that nothing filled
// counts as retrieval's.
func origin(f *forayv1.Finding) string {
	if f.GetOrigin() == forayv1.Origin_ORIGIN_UNSPECIFIED {
		return "retrieval"
	}
	return enum.Word(f.GetOrigin())
}

func evidenceJSON(e *forayv1.Evidence) jsonEvidence {
	return jsonEvidence{
		Quote: e.GetQuote(), URL: e.GetUrl(), FetchedAt: stamp(e.GetFetchedAt(), time.RFC3339), SHA256: e.GetSha256(),
		Context: e.GetContext(), Title: e.GetTitle(), PublishedAt: stamp(e.GetPublishedAt(), time.RFC3339),
		Page: e.GetPage(), Party: party(e), Place: placeJSON(e.GetPlace()), Extractor: e.GetExtractor(),
	}
}

func changeJSON(c *forayv1.Change) jsonChange {
	before, after := c.GetBefore(), c.GetAfter()
	status := func(f *forayv1.Finding) string {
		if f == nil {
			return ""
		}
		return findingStatus(f)
	}
	return jsonChange{
		Subject: cmp.Or(after.GetSubject(), before.GetSubject()), Aspect: cmp.Or(after.GetAspect(), before.GetAspect()),
		Before: before.GetValue(), After: after.GetValue(),
		BeforeStatus: status(before), AfterStatus: status(after),
		BeforeEvidence: each(before.GetEvidence(), evidenceJSON), AfterEvidence: each(after.GetEvidence(), evidenceJSON),
		BeforePartial: before.GetPartial(), AfterPartial: after.GetPartial(),
		Kind: changeKind(c), Prices: each(c.GetPrices(), priceMoveJSON), DriftedFrom: c.GetDriftedFrom(),
	}
}

// each maps f over in. The result is never nil, so it encodes as [].
func each[A, B any](in []A, f func(A) B) []B {
	out := make([]B, len(in))
	for i, a := range in {
		out[i] = f(a)
	}
	return out
}

// list makes a nil slice encode as [].
func list[T any](s []T) []T {
	if s == nil {
		return []T{}
	}
	return s
}
