package render

import (
	"html/template"
	"maps"
	"slices"
	"strconv"
	"sync"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// The web page is drawn from the same layout, templates, style and script as
// report.html, always in English.

var english = sync.OnceValue(func() labels {
	l, _, err := loadLabels("en")
	if err != nil {
		panic(err) // the file is built in
	}
	l = maps.Clone(l)
	l["aspect"] = "Question"
	l["all_aspects"] = "All questions"
	return l
})

// Shared returns the templates, the style and the script of the matrix and the
// report's sections. The templates take a View.
func Shared() (t *template.Template, style, script string) {
	style = baseCSS + matrixCSS + partsCSS + pageChangesCSS + briefCSS
	return template.Must(english().templates()), style, briefJS + matrixJS
}

// View is a run laid out for the web page. Its cells are numbered from 1, row
// by row, and the findings outside the matrix follow.
type View struct{ *report }

// NewView lays out a run. Each cell links to cells followed by its number.
func NewView(run *forayv1.Run, cells string) View {
	r := english().report("en", run)
	for i, c := range r.cells {
		c.Href = cells + strconv.Itoa(i+1)
	}
	if r.Matrix != nil && Researching(run) { // any status may yet occur
		r.Matrix.Filters = each(slices.Concat(statusKeys, markKeys), r.tag)
	}
	return View{r}
}

// NewRows is NewView for the rows of some subjects, at the cost of those alone.
// The run needs only their findings. The cells keep their numbers.
func NewRows(run *forayv1.Run, cells string, subjects []string) View {
	part := &forayv1.Run{
		Study:    &forayv1.Study{Aspects: run.Study.Aspects, MaxQuotes: run.Study.MaxQuotes},
		Findings: run.Findings, Changes: run.Changes, Sites: run.Sites, Labels: run.Labels,
		Unread: run.Unread, UnreadOmitted: run.UnreadOmitted,
	}
	wanted := map[string]bool{}
	for _, name := range subjects {
		wanted[name] = true
	}
	var numbers []int
	for row, s := range run.Study.Subjects {
		if wanted[s.Name] {
			part.Study.Subjects = append(part.Study.Subjects, s)
			for column := range run.Study.Aspects {
				numbers = append(numbers, row*len(run.Study.Aspects)+column+1)
			}
		}
	}
	r := english().report("en", part)
	for i, n := range numbers {
		r.cells[i].Anchor = "c" + strconv.Itoa(n)
		r.cells[i].Href = cells + strconv.Itoa(n)
	}
	return View{r}
}

// Cell is one finding laid out, for the templates "answer" and "source".
type Cell struct {
	*cell
	// Finding is what it was made from; the quotes are in the order of its evidence.
	Finding *forayv1.Finding
	// Unread lists what was not read of its subject, for the template "unread".
	Unread        []unreadPage
	UnreadOmitted string
}

// NewCell lays out a finding by itself.
func NewCell(f *forayv1.Finding) Cell {
	r := &report{labels: english(), sourceAt: map[string]*source{}, quotesShown: defaultQuotes}
	c := r.newCell(f)
	c.Anchor = "apart" // it may share a page with any cell of a run
	return Cell{cell: c, Finding: f}
}

// Cell returns the cell of a number, if there is one.
func (v View) Cell(n int) (Cell, bool) {
	i := slices.IndexFunc(v.cells, func(c *cell) bool { return c.Anchor == "c"+strconv.Itoa(n) })
	if i < 0 {
		return Cell{}, false
	}
	c := v.cells[i]
	unread := v.unreadFor(c)
	// The subject's list has the reasons too.
	c.Searched.Unread = slices.DeleteFunc(c.Searched.Unread, func(p unreadPage) bool {
		return slices.ContainsFunc(unread, func(listed unreadPage) bool { return listed.URL == p.URL })
	})
	return Cell{cell: c, Finding: c.finding, Unread: unread, UnreadOmitted: v.UnreadOmitted}, true
}

// Title is what a report of the study is called.
func Title(study *forayv1.Study) string { return english().title(study) }

// Cost spells what was spent, and says so if a price was unknown.
func Cost(u *forayv1.Usage) string { return english().cost(u) }
