package history

import (
	"cmp"
	"iter"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/subject"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Run is a run whose matrix is to be shown.
type Run struct {
	Key string
	*forayv1.StudyRun
}

// Query chooses among a study's cells.
type Query struct {
	// Subject is a name, or NAME=SITE or NAME=FOLDER. Empty means all, as does an empty Aspect.
	Subject, Aspect string
	// Collapse leaves out each entry that only repeats the one before, but for a cell's latest.
	Collapse bool
	// Skip is how many subjects to pass over.
	Skip int
}

// row is one subject through all its edits.
type row struct {
	// spellings holds the subject as each layout has it, the newest first.
	spellings []*forayv1.Subject
	// index is its row in each layout that has it.
	index map[*layout]int
}

// shown is a run with its matrix.
type shown struct {
	Run
	*entry
}

// Histories yields the cells of each subject, over runs that are given oldest first. Those of the last
// run's matrix come first, in its order. A history goes on under a cell's latest name and key.
func (m *Matrices) Histories(runs []Run, q Query) iter.Seq[[]*forayv1.CellHistory] {
	return func(yield func([]*forayv1.CellHistory) bool) {
		var all []shown
		for _, run := range runs {
			if e := m.ofRun[run.Key]; e != nil {
				all = append(all, shown{run, e})
			}
		}
		rows := slices.DeleteFunc(m.rows(all), func(r *row) bool { return !r.isNamed(q.Subject) })
		for _, r := range rows[min(q.Skip, len(rows)):] {
			if !yield(m.cells(all, r, q)) {
				return
			}
		}
	}
}

func (r *row) isNamed(text string) bool {
	text = subject.Fold(text)
	return text == "" || slices.ContainsFunc(r.spellings, func(s *forayv1.Subject) bool {
		return text == subject.Fold(s.Name) || text == subject.Fold(subject.Label(s)) ||
			text == subject.Fold(s.Name+"="+s.Site)
	})
}

// rows tells the subjects of some runs apart, and returns those of later runs first.
func (m *Matrices) rows(runs []shown) (rows []*row) {
	var layouts []*layout
	keys := map[*layout][]subject.Key{}
	for _, run := range runs {
		if keys[run.layout] == nil {
			for _, s := range run.layout.Subjects {
				keys[run.layout] = append(keys[run.layout], subject.KeyOf(s))
			}
		}
		layouts = append(slices.DeleteFunc(layouts, func(l *layout) bool { return l == run.layout }), run.layout)
	}
	rowOf := m.group(layouts, keys)
	for _, l := range slices.Backward(layouts) {
		for i, s := range l.Subjects {
			r := rowOf[keys[l][i]]
			if len(r.spellings) == 0 {
				rows = append(rows, r)
			}
			r.spellings = append(r.spellings, s)
			r.index[l] = i
		}
	}
	return rows
}

// group returns an empty row for each key. Keys that are one subject, as after a site was filled in, share it.
func (m *Matrices) group(layouts []*layout, keys map[*layout][]subject.Key) map[subject.Key]*row {
	identities := map[subject.Key]*subject.Identity{}
	byName := map[string][]*subject.Identity{}
	for _, l := range layouts {
		for i, s := range l.Subjects {
			id := identities[keys[l][i]]
			if id == nil {
				id = &subject.Identity{Subject: proto.CloneOf(s)}
				identities[keys[l][i]] = id
				byName[subject.Fold(s.Name)] = append(byName[subject.Fold(s.Name)], id)
			}
			id.Aliases = appendNew(id.Aliases, s.Aliases...)
			id.Sources = appendNew(id.Sources, m.sources(l, i)...)
		}
	}
	rowOf := map[subject.Key]*row{}
	for _, namesakes := range byName {
		var all []subject.Identity
		for _, id := range namesakes {
			all = append(all, *id)
		}
		for _, same := range subject.Group(all) {
			r := &row{index: map[*layout]int{}}
			for _, id := range same {
				rowOf[subject.KeyOf(id.Subject)] = r
			}
		}
	}
	return rowOf
}

func appendNew(list []string, more ...string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// sources returns where the answers of a layout's row came from, in the runs with that layout.
func (m *Matrices) sources(l *layout, row int) (addresses []string) {
	if site := l.Sites[l.Subjects[row].Name]; site != "" {
		return []string{site}
	}
	for column := range l.Aspects {
		versions := m.versions[l.slot(row, column)]
		for i, v := range versions {
			replaced := i+1 < len(versions) && versions[i+1].from <= l.first
			if v.from <= l.last && !replaced && len(v.finding.Evidence) > 0 {
				addresses = append(addresses, v.finding.Evidence[0].Url)
			}
		}
	}
	return addresses
}

// cells returns the history of each aspect that a subject has had.
func (m *Matrices) cells(runs []shown, r *row, q Query) (cells []*forayv1.CellHistory) {
	now := r.spellings[0]
	wanted := subject.Fold(q.Aspect)
	folded := map[string]string{}
	byAspect := map[slot]*forayv1.CellHistory{}
	for i, run := range slices.Backward(runs) {
		index, has := r.index[run.layout]
		if !has {
			continue
		}
		for column, aspect := range run.layout.Aspects {
			if folded[aspect] == "" {
				folded[aspect] = subject.Fold(aspect)
			}
			if wanted != "" && folded[aspect] != wanted {
				continue
			}
			id := slot{aspect: folded[aspect], repeat: run.layout.repeats[column]}
			if byAspect[id] == nil {
				byAspect[id] = &forayv1.CellHistory{
					Subject: now.Name, Aspect: aspect, Key: subject.KeyOf(now).Finding(aspect),
					Place: cmp.Or(now.Site, now.Folder), Dropped: i < len(runs)-1,
				}
				cells = append(cells, byAspect[id])
			}
			_, changed := slices.BinarySearch(run.changed, int32(index*len(run.layout.Aspects)+column))
			byAspect[id].Entries = append(byAspect[id].Entries, &forayv1.CellHistory_Entry{
				RunId: run.RunId, Time: run.CreatedAt, Changed: changed,
				Finding: m.finding(run.layout.slot(index, column), run.index),
			})
		}
	}
	for _, cell := range cells {
		slices.Reverse(cell.Entries)
		if q.Collapse {
			cell.Entries = collapse(cell.Entries)
		}
		for _, e := range cell.Entries {
			e.Finding = restored(cell, e)
		}
	}
	return cells
}

func collapse(entries []*forayv1.CellHistory_Entry) (kept []*forayv1.CellHistory_Entry) {
	for i, e := range entries {
		if i == 0 || i == len(entries)-1 || !Repeats(entries[i-1], e) {
			kept = append(kept, e)
		}
	}
	return kept
}

// Repeats reports whether an entry says nothing that the one before did not.
func Repeats(before, e *forayv1.CellHistory_Entry) bool {
	a, b := before.Finding, e.Finding
	same := a == b || a.Value == b.Value && a.Status == b.Status && a.Stale == b.Stale &&
		isPinned(a) == isPinned(b) && proto.Equal(a.TypedValue, b.TypedValue)
	return same && !e.Changed
}

func isPinned(f *forayv1.Finding) bool { return f.Origin == forayv1.Origin_ORIGIN_PINNED }

// restored returns a copy of an entry's finding, with what kept left out because its place and its run imply it.
func restored(cell *forayv1.CellHistory, e *forayv1.CellHistory_Entry) *forayv1.Finding {
	f := proto.CloneOf(e.Finding)
	f.Subject = cell.Subject
	f.Aspect = cell.Aspect
	f.Key = cell.Key
	for _, source := range f.Evidence {
		source.FetchedAt = cmp.Or(source.FetchedAt, e.Time)
	}
	return f
}
