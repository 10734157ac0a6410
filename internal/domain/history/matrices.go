package history

import (
	"slices"
	"sort"

	"google.golang.org/protobuf/proto"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Matrices is the fold of a study's log of matrices. An entry holds only the cells that differ from
// the entries before it, whichever runs those are of, so recording an old run again disturbs no other.
// The zero value is an empty log.
type Matrices struct {
	entries []*entry
	// ofRun holds the entry with the highest revision, by the run's key.
	ofRun    map[string]*entry
	versions map[slot][]version
}

// entry is one run's matrix at one revision.
type entry struct {
	index    int
	revision int64
	layout   *layout
	changed  []int32
}

// layout is shared by the entries that have the same rows and columns.
type layout struct {
	*forayv1.HistoryEvent_Layout
	// repeats counts, for each column, the earlier columns with its question.
	repeats []int
	// first and last are the indexes of its entries.
	first, last int
}

// slot is a cell as a run spells it.
type slot struct {
	subject, aspect string
	repeat          int
}

// version is a slot's finding from one entry on.
type version struct {
	from    int
	finding *forayv1.Finding
}

func newLayout(stored *forayv1.HistoryEvent_Layout) *layout {
	l := &layout{HistoryEvent_Layout: stored}
	seen := map[string]int{}
	for _, aspect := range stored.Aspects {
		l.repeats = append(l.repeats, seen[aspect])
		seen[aspect]++
	}
	return l
}

func (l *layout) slot(row, column int) slot {
	return slot{l.Subjects[row].Name, l.Aspects[column], l.repeats[column]}
}

func (l *layout) slotAt(place int) slot { return l.slot(place/len(l.Aspects), place%len(l.Aspects)) }

// Apply folds the next event of the log.
func (m *Matrices) Apply(e *forayv1.HistoryEvent) {
	stored := e.GetMatrix()
	if stored == nil {
		return
	}
	if m.ofRun == nil {
		m.ofRun = map[string]*entry{}
		m.versions = map[slot][]version{}
	}
	next := &entry{index: len(m.entries), revision: e.Revision, layout: m.lastLayout(), changed: stored.Changed}
	if stored.Layout != nil {
		next.layout = newLayout(stored.Layout)
		next.layout.first = next.index
	}
	next.layout.last = next.index
	for place, f := range stored.Cells {
		s := next.layout.slotAt(int(place))
		m.versions[s] = append(m.versions[s], version{next.index, f})
	}
	m.entries = append(m.entries, next)
	if old := m.ofRun[e.RunKey]; old == nil || old.revision <= e.Revision {
		m.ofRun[e.RunKey] = next
	}
}

func (m *Matrices) lastLayout() *layout {
	if len(m.entries) == 0 {
		return newLayout(&forayv1.HistoryEvent_Layout{})
	}
	return m.entries[len(m.entries)-1].layout
}

// finding returns what a slot held as of an entry, or nil.
func (m *Matrices) finding(s slot, index int) *forayv1.Finding {
	versions := m.versions[s]
	later := sort.Search(len(versions), func(i int) bool { return versions[i].from > index })
	if later == 0 {
		return nil
	}
	return versions[later-1].finding
}

// Next returns the event that records a run's matrix at the end of the log, or nil if the log has it.
func (m *Matrices) Next(run *forayv1.Run, revision int64) *forayv1.HistoryEvent {
	old := m.ofRun[run.Key]
	if old != nil && old.revision >= revision {
		return nil
	}
	l := newLayout(layoutOf(run))
	next := &forayv1.HistoryEvent_Matrix{Cells: map[int32]*forayv1.Finding{}}
	if !proto.Equal(l.HistoryEvent_Layout, m.lastLayout().HistoryEvent_Layout) {
		next.Layout = l.HistoryEvent_Layout
	}
	changed := map[slot]bool{}
	for _, c := range run.Changes {
		changed[slot{subject: c.After.GetSubject(), aspect: c.After.GetAspect()}] = true
	}
	for place, f := range run.Findings {
		slim := kept(f)
		if !proto.Equal(slim, m.finding(l.slotAt(place), len(m.entries))) {
			next.Cells[int32(place)] = slim
		}
		if changed[slot{subject: f.Subject, aspect: f.Aspect}] {
			next.Changed = append(next.Changed, int32(place))
		}
	}
	return &forayv1.HistoryEvent{RunKey: run.Key, Revision: revision, Event: &forayv1.HistoryEvent_Matrix_{Matrix: next}}
}

// layoutOf relies on the order of a run's findings: subject by subject, each with the same aspects.
func layoutOf(run *forayv1.Run) *forayv1.HistoryEvent_Layout {
	declared := map[string]*forayv1.Subject{}
	for _, s := range run.Study.GetSubjects() {
		declared[s.Name] = s
	}
	l := &forayv1.HistoryEvent_Layout{Sites: run.Sites}
	for i, f := range run.Findings {
		if i == 0 || f.Subject != run.Findings[i-1].Subject {
			s := declared[f.Subject]
			l.Subjects = append(l.Subjects, &forayv1.Subject{
				Name: f.Subject, Site: s.GetSite(), Folder: s.GetFolder(), Aliases: slices.Clone(s.GetAliases()),
			})
		}
		if len(l.Subjects) == 1 {
			l.Aspects = append(l.Aspects, f.Aspect)
		}
	}
	return l
}
