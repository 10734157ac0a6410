package render

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/foray/foray/internal/domain/brief"
	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// passage is a sentence, or the cell of a table, with its citations.
type passage struct {
	Text string
	// Mark is set for an inference or a recommendation.
	Mark  *tag
	Cites []*citation
}

// block is a paragraph, or else a table.
type block struct {
	Passages []passage
	Grid     *grid
}

// grid is a table of passages. Its first column names the rows.
type grid struct {
	Columns []string
	Rows    []gridRow
}

type gridRow struct {
	Name string
	// Cells has the passages of each column, which may be none.
	Cells [][]passage
}

type section struct {
	Anchor, Heading string
	Blocks          []block
}

// addBrief lays out the prose in the order in which it is read, which numbers its citations.
func (r *report) addBrief() {
	written := r.run.GetBrief()
	if title := display.Line(written.GetTitle()); title != "" {
		r.Goal = display.Line(r.run.GetStudy().GetGoal())
		r.Title = title
	}
	r.addOpening()
	rivals := map[string]*forayv1.BriefSection{}
	for _, s := range written.GetSections() {
		if s.Rival != "" {
			rivals[s.Rival] = s
		} else if !s.Opening {
			r.Sections = append(r.Sections, section{
				Anchor:  "s" + strconv.Itoa(len(r.Sections)+1),
				Heading: cmp.Or(display.Line(s.Heading), r.labels["findings"]),
				Blocks:  r.blocks(s),
			})
		}
	}
	if !Researching(r.run) {
		r.addRivals(rivals)
	}
	for _, d := range written.GetDropped() {
		r.Dropped = append(r.Dropped, refusal{Value: display.Line(d.Text), Reason: display.Line(d.Reason)})
	}
}

// addOpening takes the brief's opening, or else the takeaways of a v0.1.0 worker, or else what code can count and rank.
func (r *report) addOpening() {
	r.Opening.Anchor = "answer"
	r.Opening.Heading = r.labels["answer"]
	sections := r.run.GetBrief().GetSections()
	if at := slices.IndexFunc(sections, (*forayv1.BriefSection).GetOpening); at >= 0 {
		if sections[at].LostFirst {
			r.Opening.Heading = r.labels["takeaways"]
		}
		// Each of its sentences is a takeaway, and stands by itself.
		for _, s := range sections[at].Sentences {
			r.Opening.Blocks = append(r.Opening.Blocks, block{Passages: []passage{r.passage(sections[at], s)}})
		}
		return
	}
	if len(sections) == 0 {
		r.Opening.Heading = r.labels["takeaways"]
		for _, t := range r.run.GetTakeaways() {
			r.Opening.Blocks = append(r.Opening.Blocks, block{Passages: []passage{r.takeaway(t)}})
		}
	}
	if r.Opening.Blocks == nil && !Researching(r.run) {
		r.Opening.Heading = r.labels["in_figures"]
		for _, d := range brief.Derive(r.run.GetFindings()) {
			p := passage{Text: r.derivedTitle(d) + " — " + r.derivedText(d), Cites: []*citation{r.citeDerived(d)}}
			r.Opening.Blocks = append(r.Opening.Blocks, block{Passages: []passage{p}})
		}
	}
}

// Written reports whether the opening is prose, whose first sentence is the answer.
func (r *report) Written() bool {
	answers := func(s *forayv1.BriefSection) bool { return s.Opening && !s.LostFirst }
	return slices.ContainsFunc(r.run.GetBrief().GetSections(), answers)
}

// HasProse reports whether a model wrote any of the report's sentences, or tried to.
func (r *report) HasProse() bool { return r.run.GetBrief() != nil }

func (r *report) takeaway(t *forayv1.Takeaway) passage {
	s := &forayv1.Sentence{Text: t.GetText()}
	if t.GetInference() {
		s.Kind = brief.Inference
	}
	for _, id := range t.GetFindings() {
		s.Citations = append(s.Citations, &forayv1.Citation{Finding: id})
	}
	return r.passage(&forayv1.BriefSection{}, s)
}

func (r *report) passage(in *forayv1.BriefSection, s *forayv1.Sentence) passage {
	p := passage{Text: display.Line(s.Text)}
	if s.Kind != brief.Stated {
		p.Mark = new(r.tag(sentenceKind(s)))
	}
	for _, c := range s.Citations {
		if d := brief.DerivedOf(in, c); d != nil {
			p.Cites = append(p.Cites, r.citeDerived(d))
		} else if cited := r.cite(c); cited != nil {
			p.Cites = append(p.Cites, cited)
		}
	}
	slices.SortFunc(p.Cites, func(a, b *citation) int { return a.N - b.N })
	p.Cites = slices.Compact(p.Cites)
	return p
}

func sentenceKind(s *forayv1.Sentence) string {
	switch s.Kind {
	case brief.Stated:
		return "fact"
	case brief.Recommendation:
		return "recommendation"
	}
	return "inference"
}

// blocks puts a section's table where its first cell was written.
func (r *report) blocks(in *forayv1.BriefSection) (blocks []block) {
	hasGrid := false
	paragraph := int32(-1)
	for _, s := range in.Sentences {
		switch {
		case s.Row != "" && hasGrid:
		case s.Row != "":
			blocks = append(blocks, block{Grid: r.grid(in)})
			hasGrid = true
			paragraph = -1
		case s.Paragraph != paragraph:
			blocks = append(blocks, block{Passages: []passage{r.passage(in, s)}})
			paragraph = s.Paragraph
		default:
			last := &blocks[len(blocks)-1]
			last.Passages = append(last.Passages, r.passage(in, s))
		}
	}
	return blocks
}

func (r *report) grid(in *forayv1.BriefSection) *grid {
	var rows, columns []string
	cells := map[[2]string][]*forayv1.Sentence{}
	for _, s := range in.Sentences {
		if s.Row == "" {
			continue
		}
		if !slices.Contains(rows, s.Row) {
			rows = append(rows, s.Row)
		}
		if !slices.Contains(columns, s.Column) {
			columns = append(columns, s.Column)
		}
		cells[[2]string{s.Row, s.Column}] = append(cells[[2]string{s.Row, s.Column}], s)
	}
	g := &grid{Columns: each(columns, display.Line)}
	for _, name := range rows {
		row := gridRow{Name: display.Line(name)}
		for _, column := range columns {
			row.Cells = append(row.Cells,
				each(cells[[2]string{name, column}], func(s *forayv1.Sentence) passage { return r.passage(in, s) }))
		}
		g.Rows = append(g.Rows, row)
	}
	return g
}

// findingGroup is the findings for one question.
type findingGroup struct {
	Name  string
	Cells []*cell
}

// FindingGroups lists the findings outside the matrix, but for those that a citation shows in full.
func (r *report) FindingGroups() (groups []findingGroup) {
	for _, c := range r.Findings {
		if r.citations[citationKey{cell: c}] != nil && c.Refused == nil {
			continue
		}
		if len(groups) == 0 || groups[len(groups)-1].Name != c.Name() {
			groups = append(groups, findingGroup{Name: c.Name()})
		}
		last := &groups[len(groups)-1]
		last.Cells = append(last.Cells, c)
	}
	return groups
}

// MatrixLeads reports whether the matrix is in the body of the report. One of long texts yields to the sections
// that were written from it.
func (r *report) MatrixLeads() bool {
	return r.Matrix != nil && (r.Sections == nil || brief.MatrixSuffices(len(r.Matrix.Rows), r.run.GetFindings()))
}

// FindingsLead reports whether the findings are the body of the report, as they are if nothing else is.
func (r *report) FindingsLead() bool { return r.Matrix == nil && r.Citations == nil }
