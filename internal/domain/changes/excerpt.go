package changes

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/text/sentence"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// statement is a sentence, or a line that is not one, of a finding's evidence.
type statement struct {
	facts
	text    string // folded
	written string
	// owner is the card, the tab or the columns that it stands under.
	owner string
	// label is the line that gives a bare amount or a list item its meaning.
	label string
	// previous and next are the texts around it; empty at a passage's edge.
	previous, next string
	// score counts the question's terms in the statement and its label.
	score int
	item  bool // a member of a list that answers the question
	title bool // a heading or question, which states nothing
	top   bool // in the first passage
	first rune // before folding
}

// reading is a finding's evidence, statement by statement.
type reading struct {
	statements []statement
	// original holds the statements' texts as they are written.
	original []string
	// best is the highest score of a statement.
	best int
}

func (r reading) all(q question) facts { return q.facts(strings.Join(r.original, "\n")) }

var (
	// boilerplate matches what a page says about itself.
	boilerplate = regexp.MustCompile(`(?i)©|^copyright\b|all rights reserved|` +
		`\blast (updated|modified|reviewed|edited)\b|` +
		`^(page )?(updated|generated)\b.{0,20}\d|we use cookies`)
	asksBoilerplate = stemsOf(`updated modified copyright cookies`)
	// testimonial matches a line that is all quotation, with its author on that line or the next. Sites rotate them.
	testimonial     = regexp.MustCompile(`(?m)^[“"„«].{15,}[.!?…][”"“»](?:\s*[—–].*| - .*)?$`)
	asksTestimonial = stemsOf(`testimonial review say`)
)

// sentences keeps a line that only continues an amount, such as "per month", with that amount.
func sentences(text string) (out []string) {
	for _, s := range sentence.Split(text) {
		first, _ := utf8.DecodeRuneInString(s)
		last := len(out) - 1
		continues := unicode.IsLower(first) || first == '/'
		if continues && last >= 0 && fragment(out[last]) && strings.ContainsFunc(out[last], unicode.IsDigit) {
			out[last] += " " + s
		} else {
			out = append(out, s)
		}
	}
	return out
}

// fragment reports a heading, list item or cell rather than a sentence.
func fragment(s string) bool {
	last, _ := utf8.DecodeLastRuneInString(s)
	return !strings.ContainsRune(".!?:。！？", last) && len(strings.Fields(s)) <= 8
}

func (q question) read(f *forayv1.Finding) reading {
	var r reading
	evidence := f.Evidence
	if len(evidence) == 0 {
		evidence = []*forayv1.Evidence{{Quote: f.Value}}
	}
	for i, e := range evidence {
		quote := e.GetQuote()
		if len(asksTestimonial.within(q.terms)) == 0 {
			quote = testimonial.ReplaceAllString(quote, "")
		}
		texts := slices.DeleteFunc(sentences(quote), func(s string) bool {
			return boilerplate.MatchString(s) && len(asksBoilerplate.within(q.terms)) == 0
		})
		r.original = append(r.original, texts...)
		for _, s := range q.statements(texts, e.GetContext()) {
			s.top = i == 0
			s.owner = owner(e)
			r.statements = append(r.statements, s)
		}
	}
	for _, s := range r.statements {
		r.best = max(r.best, s.score)
	}
	return r
}

// statements scores one passage. A line borrows the terms of what introduces
// it: a sentence those of the heading or question just above, an amount those of
// the nearest heading, and a list item those of the line that introduces its list.
func (q question) statements(texts []string, context string) []statement {
	out := make([]statement, len(texts))
	heading := context // the latest heading or question
	above := context   // the same, but only for the line just under it
	listIntro := ""
	if q.list {
		listIntro = context
	}
	for i, text := range texts {
		s := statement{facts: q.facts(text), text: tidy.Fold(text), written: text}
		short := fragment(text)
		introduces := strings.HasSuffix(text, ":") || strings.HasSuffix(text, "?")
		borrowed := ""
		switch {
		case short && len(s.numbers) > 0 && len(s.names) == 0 && heading != "":
			borrowed = heading
			if heading != context {
				s.label = tidy.Fold(heading)
			}
		case short && q.matches(listIntro) >= q.minScore():
			borrowed = listIntro
			s.item = true
		case !short && !introduces:
			borrowed = above
		}
		s.first, _ = utf8.DecodeRuneInString(text)
		beforeSentence := i+1 < len(texts) && !fragment(texts[i+1])
		isHeading := short && !s.item && len(s.slots) == 0 && beforeSentence
		s.title = isHeading || strings.HasSuffix(text, "?")
		s.score = q.matches(text + "\n" + borrowed)
		if q.price && len(s.currencies) > 0 && q.matches(text+" cost\n"+borrowed) > s.score {
			s.score++
		}
		if i > 0 {
			s.previous = out[i-1].text
			out[i-1].next = s.text
		}
		out[i] = s
		above = ""
		if introduces || short && len(s.numbers) == 0 {
			heading = text
			above = text
		}
		if introduces || q.list && !s.item || !short {
			listIntro = above
		}
	}
	return out
}

func (q question) matches(text string) int {
	found := set{}
	for _, t := range termsOf(text) {
		if q.terms[t.key()] {
			found[t.key()] = true
		}
	}
	return len(found)
}

// sameLabel reports whether two statements have equal labels, or one has none.
func sameLabel(a, b statement) bool { return a.label == "" || b.label == "" || a.label == b.label }

// holds reports whether the reading makes a statement, in any words.
func (r reading) holds(s statement) bool {
	if slices.ContainsFunc(r.statements, func(o statement) bool { return o.text == s.text && sameLabel(s, o) }) {
		return true
	}
	for i, other := range r.statements {
		if !sameLabel(s, other) {
			continue
		}
		if truncated(s, other) || truncated(other, s) {
			return true
		}
		if s.item {
			continue
		}
		onTopic := other.score > 0 && 2*other.score >= s.score && len(s.numbers)+len(s.names) > 0
		related := alike(s.facts, other.facts) || onTopic
		if related && (sameFacts(s.facts, other.facts) || r.splitAcross(s, i)) {
			return true
		}
	}
	return false
}

// truncated reports whether part is what a passage's edge left of whole.
func truncated(part, whole statement) bool {
	lostStart := part.previous == "" && strings.HasSuffix(whole.text, " "+part.text) && !unicode.IsUpper(part.first)
	lostEnd := part.next == "" && strings.HasPrefix(whole.text, part.text+" ")
	return len(strings.Fields(part.text)) > 3 && (lostStart || lostEnd)
}

// splitAcross reports whether statement i and a neighbour together say what s does:
// one sentence split in two.
func (r reading) splitAcross(s statement, i int) bool {
	for _, j := range []int{i - 1, i + 1} {
		if j >= 0 && j < len(r.statements) && sameFacts(s.facts, join(r.statements[i].facts, r.statements[j].facts)) {
			return true
		}
	}
	return false
}

// missingFrom returns the statements with at least a score that other lacks.
func (r reading) missingFrom(other reading, score int) (out []statement) {
	for i, s := range r.statements {
		merged := func(o statement) bool {
			return !s.item && alike(s.facts, o.facts) && r.splitAcross(o, i) && !r.has(o.text)
		}
		if s.score >= score && !s.title && !other.holds(s) && !slices.ContainsFunc(other.statements, merged) {
			out = append(out, s)
		}
	}
	return out
}

func (r reading) has(text string) bool {
	return slices.ContainsFunc(r.statements, func(s statement) bool { return s.text == text })
}

// excerptsDiffer compares two sets of passages. They are windows on a site, so a
// statement on one side only may just have slid out of view. It is news when it
// replaces another, answers better than anything on the other side, or stands
// where the other side shows that it was not.
func (q question) excerptsDiffer(before, after *forayv1.Finding) bool {
	then, now := q.read(before), q.read(after)
	// A statement counts from two thirds of the best score, rounded up.
	threshold := max(q.minScore(), (2*max(then.best, now.best)+2)/3)
	gone := then.missingFrom(now, threshold)
	fresh := now.missingFrom(then, threshold)
	// A new version of a sentence may share fewer words with the question.
	if replaced(gone, now.missingFrom(then, 1)) || replaced(fresh, then.missingFrom(now, 1)) {
		return true
	}
	if extractorOf(before) == extractorOf(after) && then.moved(now, threshold) {
		return true
	}
	for _, s := range fresh {
		isAnswer := s.score == now.best && s.score >= then.best && strings.Contains(tidy.Fold(after.Value), s.text)
		betterAnswer := isAnswer && (s.negated || adds(s.facts, then.all(q)))
		newer := q.recent && s.latest != "" && s.latest > then.all(q).latest
		if then.lacks(s, threshold) || betterAnswer || newer {
			return true
		}
	}
	return slices.ContainsFunc(gone, func(s statement) bool { return now.lacks(s, threshold) })
}

func extractorOf(f *forayv1.Finding) int32 {
	if len(f.Evidence) == 0 {
		return 0
	}
	return f.Evidence[0].GetExtractor()
}

// moved reports whether a best statement now stands only in other cards, or under other columns.
func (r reading) moved(now reading, threshold int) bool {
	return slices.ContainsFunc(r.statements, func(s statement) bool {
		before, after := r.owners(s.text), now.owners(s.text)
		placed := len(after) > 0 && !before[""] && !after[""]
		return s.score >= max(threshold, r.best) && placed && len(before.within(after)) == 0
	})
}

func (r reading) owners(text string) set {
	owners := set{}
	for _, s := range r.statements {
		if s.text == text {
			owners[s.owner] = true
		}
	}
	return owners
}

// narrowExcerpts is for two excerpts of one value, whose change is in another of their
// statements. It returns copies whose values are the statements that only they have.
func narrowExcerpts(before, after *forayv1.Finding) (then, now *forayv1.Finding) {
	q := newQuestion(after.Subject, after.Aspect)
	only := func(f, other *forayv1.Finding) *forayv1.Finding {
		var texts []string
		for _, s := range q.read(f).missingFrom(q.read(other), 1) {
			texts = append(texts, s.written)
		}
		out := proto.CloneOf(f)
		out.Value = cmp.Or(tidy.Cells(strings.Join(tidy.Distinct(texts), " … ")), f.Value)
		return out
	}
	return only(before, after), only(after, before)
}

// replaced reports whether one statement has a version with other facts among others.
func replaced(statements, others []statement) bool {
	for _, s := range statements {
		for _, o := range others {
			sameNeighbours := s.previous == o.previous && s.next == o.next
			samePlace := sameNeighbours && (s.previous+s.next != "" || min(s.score, o.score) > 1)
			if sameLabel(s, o) && (alike(s.facts, o.facts) || samePlace) && !sameFacts(s.facts, o.facts) {
				return true
			}
		}
	}
	return false
}

// lacks reports whether the reading shows that its site did not state s.
func (r reading) lacks(s statement, threshold int) bool {
	// The lower passages come and go with small shifts in rank, so they need a wider margin.
	if r.best < threshold && (s.score > r.best && s.top || s.score > r.best+1) {
		return true
	}
	if !s.item && (s.score < r.best || len(s.numbers)+len(s.names) == 0 && !s.negated) {
		return false
	}
	return slices.ContainsFunc(r.statements, func(o statement) bool {
		// The lines that stood on either side of s are next to each other here.
		followsOn := o.text == s.previous && o.next == s.next && (s.next != "" || s.item)
		movedUp := s.item && o.item && o.text == s.next && o.previous == s.previous
		return followsOn || movedUp
	})
}

// contradicts compares an excerpt with a model's finding by their evidence.
// Retrieval may miss the quoted sentence, so only another version of it counts.
func (q question) contradicts(passages, judged *forayv1.Finding) bool {
	loose, quoted := q.read(passages), q.read(judged)
	return replaced(quoted.missingFrom(loose, min(1, quoted.best)), loose.missingFrom(quoted, 0))
}
