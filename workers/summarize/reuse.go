package summarize

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/packet"
	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/text/cut"
	"github.com/foray/foray/internal/text/sentence"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// checksVersion is part of every finding's fingerprints. Raise it when the checks
// become stricter, so that nothing which an earlier release let through is kept.
const checksVersion = "2"

// stamp matches the lines by which a page dates itself.
var stamp = regexp.MustCompile(`(?i)©|\(c\)|copyright|` +
	`\b(?:updated|modified|generated|reviewed|revised|edited|as of)\b|` +
	`aktualisiert|\bstand:|mise? à jour|actualiza|更新`)

func hash(parts ...string) uint64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return binary.BigEndian.Uint64(sum[:])
}

// shapePrint identifies the answer's shape and language.
func (j *job) shapePrint(c *cell) uint64 {
	return hash(checksVersion, value.TypeOf(c.aspect).Name, value.Form(c.aspect), j.Brief.GetLanguage())
}

// labelLines is how many lines above a figure may say what it is of, as a plan's name and its slogan do.
const labelLines = 3

// sentencePrints identifies each sentence of a text under its headings. Sentences, unlike passages, stay the
// same when a page is put in another order. A line with a figure is bound to the labels above it.
func sentencePrints(text, context string) (prints []uint64) {
	var labels []string
	for _, s := range sentence.Split(text) {
		isRow := strings.Contains(s, "\t")
		s = cut.OneLine(tidy.Cells(s))
		parts := []string{cut.OneLine(context), s}
		if len(s) <= 200 && stamp.MatchString(s) {
			parts[1] = value.Undated(s)
		} else if strings.ContainsFunc(s, unicode.IsDigit) && !isRow {
			parts = append(parts, labels[max(0, len(labels)-labelLines):]...)
		}
		prints = append(prints, hash(parts...))
		if !strings.HasSuffix(s, ".") {
			labels = append(labels, parts[1])
		}
	}
	return prints
}

// listPrints identifies the whole of each page that a list is from, since an item can be added anywhere on it.
func (j *job) listPrints(f *forayv1.Finding) (prints []uint64) {
	for _, d := range j.library.Documents {
		cited := slices.ContainsFunc(f.Evidence, func(e *forayv1.Evidence) bool { return e.Sha256 == d.Source.Sha256 })
		if cited && d.Whole && isList(f) {
			prints = append(prints, hash("list", fmt.Sprint(j.pagePrint(d))))
		}
	}
	return prints
}

// pagePrint identifies all the sentences of a whole document, in any order.
func (j *job) pagePrint(d *packet.Document) uint64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	if sum, ok := j.pagePrints[d]; ok {
		return sum
	}
	var sum uint64
	for _, s := range d.Stretches {
		for _, p := range sentencePrints(s.Text, s.Context) {
			sum += p
		}
	}
	j.pagePrints[d] = sum
	return sum
}

// bearing returns the documents that could change a cell's answer: those of
// its passages, and all of a short library.
func (j *job) bearing(c *cell) (documents []*packet.Document) {
	for _, d := range j.library.Documents {
		hasPassage := slices.ContainsFunc(c.need.Passages, func(s packet.Span) bool { return s.Document == d })
		if hasPassage || d.Whole && j.short {
			documents = append(documents, d)
		}
	}
	return documents
}

// judged returns the fingerprints to store with a finding: one for each page that the model
// read whole, and one for each sentence of the other passages that it read. A follow-up keeps the earlier ones too.
func (j *job) judged(c *cell) []uint64 {
	prints := []uint64{j.shapePrint(c)}
	if c.answer != nil {
		shown := c.answer.shown
		for _, d := range j.bearing(c) {
			if shown.ShowsPage(d) {
				prints = append(prints, j.pagePrint(d))
			}
		}
		for i, span := range c.need.Passages {
			switch sentences := sentencePrints(c.passages[i].Quote, c.passages[i].Context); {
			case shown.ShowsPage(span.Document):
			case shown.Shows(span):
				prints = append(prints, sentences...)
			case !c.answer.shortened:
				for _, p := range sentences {
					prints = append(prints, crowdedOut(p))
				}
			}
		}
	}
	if j.Brief.GetFollowUp() {
		for _, f := range c.earlier {
			prints = append(prints, f.Judged...)
		}
	}
	slices.Sort(prints)
	return slices.Compact(prints)
}

// crowdedOut marks the fingerprint of a sentence that even the full packet had no room
// for. A later run would leave it out again, but a follow-up has room.
func crowdedOut(fingerprint uint64) uint64 { return ^fingerprint }

// showsNothingNew reports whether all that bears on a cell has the given fingerprints.
func (j *job) showsNothingNew(c *cell, judged []uint64) bool {
	unseen := func(p uint64) bool {
		return !slices.Contains(judged, p) && (j.Brief.GetFollowUp() || !slices.Contains(judged, crowdedOut(p)))
	}
	for _, d := range j.bearing(c) {
		if d.Whole && !unseen(j.pagePrint(d)) {
			continue
		}
		var prints []uint64
		for i, span := range c.need.Passages {
			if span.Document == d {
				prints = append(prints, sentencePrints(c.passages[i].Quote, c.passages[i].Context)...)
			}
		}
		if len(prints) == 0 || slices.ContainsFunc(prints, unseen) {
			return false
		}
	}
	return !unseen(j.shapePrint(c))
}

// reuse returns a cell's earlier findings if a model would be shown nothing new, or else nil.
func (j *job) reuse(c *cell) (kept []*forayv1.Finding) {
	for _, old := range c.earlier {
		unanswered := old.Status == notFound || old.LikeliestUnread != ""
		concluded := old.Status == supported || old.Status == conflicting || unanswered
		byModel := old.Origin == forayv1.Origin_ORIGIN_MODEL || old.Origin == forayv1.Origin_ORIGIN_DERIVED
		if !byModel || !concluded || !j.showsNothingNew(c, old.Judged) {
			return nil
		}
		// The pages that this run's search did not reach may have the answer by now.
		if unanswered && j.cutShort != "" && !j.Brief.GetFollowUp() {
			return []*forayv1.Finding{j.unanswered(c)}
		}
		f := proto.CloneOf(old)
		f.Id = ""
		f.Reused = old.Reused || !j.Brief.GetFollowUp()
		f.Stale = false
		f.PagesRead = j.pagesRead
		quotes := [][]*forayv1.Evidence{f.Evidence}
		for _, refusal := range f.Refused {
			quotes = append(quotes, refusal.Evidence)
		}
		if slices.ContainsFunc(quotes, func(list []*forayv1.Evidence) bool { return !j.relocate(list) }) {
			return nil
		}
		if slices.ContainsFunc(j.listPrints(f), func(p uint64) bool { return !slices.Contains(old.Judged, p) }) {
			return nil
		}
		if unanswered {
			j.markUnanswered(c, f)
			f.Searched = j.searched(c)
		} else if f.Status == conflicting || old.Stale {
			f.Reason = j.caveat(f)
		}
		kept = append(kept, f)
		if !j.plain() {
			break
		}
	}
	return kept
}

// relocate points earlier quotes at their pages as they are now, and reports whether all still stand.
func (j *job) relocate(quotes []*forayv1.Evidence) bool {
	for i, old := range quotes {
		quotes[i] = j.library.Find(old)
	}
	return !slices.Contains(quotes, nil)
}
