package render

import (
	"cmp"
	"slices"

	"github.com/foray/foray/internal/domain/discovery"
	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// candidatesShown is how many candidates without a row a report shows before it folds the rest away.
const candidatesShown = 20

// Candidates is a run's search for its subjects, laid out.
type Candidates struct {
	// Counts says how many had each outcome, and Stop why the search ended.
	Counts, Stop string
	Criteria     []string
	// Listed have a row. LeftOut begins with those that most deserve a second look.
	Listed, LeftOut []Candidate

	labels labels
}

// Candidate is a product that the search considered.
type Candidate struct {
	ID           int32
	Name, Reason string
	// Link is empty when the URL may not be a link.
	URL, Link string
	Tag       tag
	// Quotes are those that the verdict rests on.
	Quotes []candidateQuote
}

type candidateQuote struct{ Text, URL, Link string }

// The outcomes of a candidate, in the order in which they are counted.
const (
	outcomeListed = iota
	outcomeNoRoom
	outcomeUnclear
	outcomeRejected
	outcomeUnchecked
)

// outcomes has their labels, with the statuses whose colours they take.
var outcomes = []struct{ label, status string }{
	outcomeListed:    {"candidate_listed", "supported"},
	outcomeNoRoom:    {"candidate_no_room", "out_of_budget"},
	outcomeUnclear:   {"candidate_unclear", "conflicting"},
	outcomeRejected:  {"candidate_rejected", "not_found"},
	outcomeUnchecked: {"candidate_unchecked", "pending"},
}

func outcomeOf(c *forayv1.Candidate, stopReason string) int {
	isMatch := c.Verdict == forayv1.CandidateVerdict_CANDIDATE_VERDICT_MATCH
	// Rows are given when the search stops, and never if the run ends first.
	awaitsRow := isMatch && (stopReason == "" || stopReason == discovery.StopInterrupted)
	switch {
	case c.Subject != "" || awaitsRow:
		return outcomeListed
	case isMatch:
		return outcomeNoRoom
	case c.Verdict == forayv1.CandidateVerdict_CANDIDATE_VERDICT_UNCLEAR:
		return outcomeUnclear
	case c.Verdict == forayv1.CandidateVerdict_CANDIDATE_VERDICT_NO:
		return outcomeRejected
	}
	return outcomeUnchecked
}

// CandidatesOf lays out a run's search for its subjects in English. It returns nil if the run has none.
func CandidatesOf(run *forayv1.Run) *Candidates { return english().candidates(run) }

// Candidates is for the template "candidates".
func (r *report) Candidates() *Candidates { return r.labels.candidates(r.run) }

func (l labels) candidates(run *forayv1.Run) *Candidates {
	d := run.GetDiscovery()
	if d == nil {
		return nil
	}
	out := &Candidates{
		Stop: l.searchStop(d), Criteria: each(discovery.Criteria(run.GetStudy().GetFind()), display.Line), labels: l,
	}
	byOutcome := make([][]Candidate, len(outcomes))
	for _, c := range d.Candidates {
		i := outcomeOf(c, d.StopReason)
		row := l.candidate(c)
		row.Tag = tag{Key: outcomes[i].status, Label: l[outcomes[i].label]}
		if discovery.IsNew(d, c) {
			row.Tag = tag{Key: "changed", Label: l["candidate_new"]}
		}
		byOutcome[i] = append(byOutcome[i], row)
	}
	for i, rows := range byOutcome {
		slices.SortStableFunc(rows, func(a, b Candidate) int { return cmp.Compare(a.Name, b.Name) })
		if len(rows) > 0 || i == outcomeListed {
			out.Counts = display.Join(" · ", out.Counts, l.pair(outcomes[i].label, l.count(len(rows))))
		}
	}
	out.Listed = byOutcome[outcomeListed]
	out.LeftOut = slices.Concat(byOutcome[outcomeListed+1:]...)
	return out
}

func (l labels) searchStop(d *forayv1.Discovery) string {
	stop := l.get("find_" + cmp.Or(display.Line(d.StopReason), "going_on"))
	if d.Omitted > 0 {
		stop += " " + l.format("find_omitted", l.count(int(d.Omitted)))
	}
	return stop
}

func (l labels) candidate(c *forayv1.Candidate) Candidate {
	row := Candidate{ID: c.Id, Name: display.Line(cmp.Or(c.Subject, c.Name)), Reason: display.Line(c.Reason)}
	row.URL, row.Link = pageLink(c.Site)
	for _, e := range discovery.Deciding(c) {
		address, _ := pageLink(e.Url)
		row.Quotes = append(row.Quotes, candidateQuote{display.Rows(e.Quote, " · "), address, passageLink(e)})
	}
	return row
}

// LeftOutList is the candidates without a row, folded for the template "candidates".
func (c *Candidates) LeftOutList() any { return fold(c.labels, c.LeftOut, candidatesShown) }

// addSearchNote warns that there may be more vendors than the report has.
func (r *report) addSearchNote() {
	if d := r.run.GetDiscovery(); discovery.StoppedEarly(d) {
		r.Notes = append(r.Notes, r.labels.searchStop(d))
	}
}

func (m markdown) candidates() {
	found := m.Candidates()
	if found == nil {
		return
	}
	l := m.labels
	m.section("candidates")
	m.block("%s", escape(found.Counts+". "+found.Stop))
	m.block("%s", escape(l["find_criteria"]))
	m.line("")
	for _, criterion := range found.Criteria {
		m.line("- %s", escape(criterion))
	}
	all := slices.Concat(found.Listed, found.LeftOut)
	if len(all) == 0 {
		return
	}
	m.tableHead(l["candidate"], l["status"], l["reason"], l["evidence"])
	for _, c := range all {
		quotes := each(c.Quotes, func(q candidateQuote) string { return markdownLink("“"+q.Text+"”", q.Link) })
		name := display.Join(" · ", escape(c.Name), markdownLink(c.URL, c.Link))
		m.tableRow(name, c.Tag.Label, escape(c.Reason), display.Join(" ", quotes...))
	}
}

func (s sheets) addCandidates() error {
	found := s.Candidates()
	if found == nil {
		return nil
	}
	l := s.labels
	columns := []column{
		{l["candidate"], 22}, {l["candidate_site"], 34}, {l["status"], 15}, {l["reason"], 50}, {l["quote"], 80},
	}
	return s.book.addSheet("Candidates", columns, func(yield func([]entry) bool) {
		for _, c := range slices.Concat(found.Listed, found.LeftOut) {
			quotes := each(c.Quotes, func(q candidateQuote) string { return "“" + q.Text + "” " + q.URL })
			row := []entry{
				subjectEntry(c.Name),
				{value: c.URL, link: c.Link},
				{value: c.Tag.Label},
				{value: c.Reason},
				{value: display.Join("\n", quotes...)},
			}
			if !yield(row) {
				return
			}
		}
	})
}

type jsonDiscovery struct {
	StopReason string          `json:"stop_reason"`
	Rounds     int32           `json:"rounds"`
	Queries    []string        `json:"queries"`
	Candidates []jsonCandidate `json:"candidates"`
	Omitted    int32           `json:"omitted,omitempty"`
}

type jsonCandidate struct {
	Name     string          `json:"name"`
	Site     string          `json:"site"`
	Verdict  string          `json:"verdict"`
	Reason   string          `json:"reason"`
	Subject  string          `json:"subject"`
	New      bool            `json:"new"`
	Aliases  []string        `json:"aliases"`
	Criteria []jsonCriterion `json:"criteria"`
	Evidence []jsonEvidence  `json:"evidence"`
}

type jsonCriterion struct {
	Question string         `json:"question"`
	Answer   string         `json:"answer"`
	Value    string         `json:"value"`
	Evidence []jsonEvidence `json:"evidence"`
}

func discoveryJSON(d *forayv1.Discovery) *jsonDiscovery {
	if d == nil {
		return nil
	}
	criterion := func(f *forayv1.Finding) jsonCriterion {
		return jsonCriterion{f.Aspect, discovery.Answer(f), f.Value, each(f.Evidence, evidenceJSON)}
	}
	return &jsonDiscovery{
		StopReason: d.StopReason, Rounds: d.Rounds, Queries: list(d.Asked), Omitted: d.Omitted,
		Candidates: each(d.Candidates, func(c *forayv1.Candidate) jsonCandidate {
			verdict := cmp.Or(c.Verdict, forayv1.CandidateVerdict_CANDIDATE_VERDICT_UNCLEAR)
			return jsonCandidate{
				Name: c.Name, Site: c.Site, Verdict: enum.Word(verdict), Reason: c.Reason, Subject: c.Subject,
				New: discovery.IsNew(d, c), Aliases: list(c.Aliases), Criteria: each(c.Criteria, criterion),
				Evidence: each(discovery.Evidence(c), evidenceJSON),
			}
		}),
	}
}
