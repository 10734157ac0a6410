package pagediff

import (
	"regexp"
	"slices"
	"strings"
)

func (e edit) isNoise() bool {
	if len(e.before) == 0 || len(e.after) == 0 {
		return isDecoration(e.units())
	}
	a := e.before[0]
	b := e.after[0]
	switch {
	case saySame(a, b), isReordered(a, b), a.isBareStamp() && b.isBareStamp():
		return true
	case likeness(a, b) >= 0.7 && !isFragment(a.text):
		// A testimonial is replaced whole. A sentence that keeps most of its words was edited.
		return false
	case a.isTestimonial() && b.isTestimonial(), a.isOpener() && a.namesTestimonial() && b.namesTestimonial():
		return true
	}
	// A small edit is news even under a heading of things that rotate, whose reach is not sure.
	return likeness(a, b) < 0.7 && isDecoration(e.before) && isDecoration(e.after)
}

// saySame reports whether two versions of a text differ only in what changes by itself.
func saySame(a, b *unit) bool {
	return slices.EqualFunc(a.read(), b.read(), func(x, y term) bool {
		if x.spelling == y.spelling || y.volatile && x.shape == y.shape || x.volatile && y.volatile {
			return true
		}
		isFree := !b.inPlan && !b.isCell && b.role != Releases && !limitCue.MatchString(b.text) &&
			!b.speaksOfOffer()
		return isFree && x.shape == shapeFigure && y.shape == shapeFigure && drifts(x.figure, y.figure)
	})
}

var listBreak = regexp.MustCompile(`(?i)\s*(?:[,;·•、]\s*(?:and |or )?| and | or | & | \| )\s*`)

// isReordered reports whether a sentence lists the same things in another order.
func isReordered(a, b *unit) bool {
	if overlap(a.spellings(), b.spellings()) < 1 || strings.Contains(a.text, " | ") && a.isCell {
		return false
	}
	x := strings.Fields(strings.TrimRight(a.text, ".!"))
	y := strings.Fields(strings.TrimRight(b.text, ".!"))
	if len(x) != len(y) {
		return false
	}
	start := 0
	for start < len(x) && x[start] == y[start] {
		start++
	}
	end := len(x)
	for end > start && x[end-1] == y[end-1] {
		end--
	}
	items := func(fields []string) []string {
		list := listBreak.Split(strings.TrimRight(strings.ToLower(strings.Join(fields, " ")), ",;"), -1)
		slices.Sort(list)
		return list
	}
	// The first and the last item may share words with those that took their places.
	const shared = 2
	for from := start; from >= max(0, start-shared); from-- {
		for to := end; to <= min(len(x), end+shared); to++ {
			if list := items(x[from:to]); len(list) > 1 && slices.Equal(list, items(y[from:to])) {
				return true
			}
		}
	}
	return false
}

// isDecoration reports whether text that came or went says nothing of the offer.
func isDecoration(units []*unit) bool {
	if first := units[0]; first.isOpener() && len(units) > 1 && !first.rotates() {
		// A heading goes with what it holds, such as the name above a testimonial.
		return !first.inPlan && first.role != Releases && isDecoration(units[1:])
	}
	return !slices.ContainsFunc(units, func(u *unit) bool {
		return !u.isTestimonial() && !u.rotates() && !u.isTicker() && len(u.read()) > 0
	})
}

// isTicker reports whether a line is there only for its date or its count.
func (u *unit) isTicker() bool {
	const mostTerms = 14
	if u.isStamp() {
		return true
	}
	terms := u.read()
	isFact := func(t term) bool { return !t.volatile && strings.HasPrefix(t.shape, "#") }
	if u.role == Releases || u.isCell || len(terms) > mostTerms || slices.ContainsFunc(terms, isFact) {
		return false
	}
	// A date alone does not make a ticker of an announcement.
	const wordsOfAStamp = 4
	return slices.ContainsFunc(terms, func(t term) bool {
		return t.volatile && (t.shape != shapeDate || len(terms) <= wordsOfAStamp)
	})
}

const (
	personName = `\p{Lu}[\pL.'’-]*(?: (?:\p{Lu}[\pL.'’-]*|de|van|von|da|al)){0,3}`
	quotation  = `(?:["“„«「].{15,}["”“»」])`
)

var (
	// quoted matches a paragraph that is a quotation, perhaps with who said it.
	quoted = regexp.MustCompile(`(?s)^[★☆ ]*` + quotation + `[.,]?(?:\s*(?:[—–~(-]|says |said )?\s*` + personName +
		`(?:[,(·|].{0,80}| (?:at|of|from) .{0,60})?[.)]?)?$|^` + personName + `(?:,.{0,60}| (?:at|of|from) .{0,40})?` +
		`(?: says| said| writes| told us)?: ` + quotation + `\.?$`)
	// signed matches one that ends with who said it, in place of quotation marks.
	signed = regexp.MustCompile(`[.!] [—–-] ?` + personName + `(?:, .{0,60})?$`)
	// attribution matches a line that names a speaker, and byline one that surely does.
	attribution = regexp.MustCompile(`^(?:[—–~-] ?)?` + personName + `(?:(?:,| [·|—–-]| at| of| from) .{1,80})?$`)
	byline      = regexp.MustCompile(`^[—–~] ?` + personName + `(?:, .{1,80})?$|^(?:- ?)?` + personName +
		`(?:,| [·|—–-]) .{0,30}` + jobTitle.String())
	jobTitle = regexp.MustCompile(`(?i:\b(?:c[etfoim]o|vp|(?:co-?)?founder|owner|director|manager|head of|president|` +
		`engineer|partner|lead|analyst|coordinator|officer)\b)`)
	dashed      = regexp.MustCompile(`^[—–~] ?\pL`)
	firstPerson = regexp.MustCompile(`(?:^|[.,!] |\b\p{Ll}+ )(?:I|I['’](?:m|ve|d)|my) \p{Ll}|^My \p{Ll}`)
	// rotating matches the heading of a section whose content is drawn anew.
	rotating = anyWord(`testimonials?|what .{0,30}(?:say|saying|think)|(?:customer|user|client) (?:reviews|stories|` +
		`voices|quotes|love)|^reviews$|(?:loved|trusted|used) by|wall of love|kind words|in their (?:own )?words|` +
		`(?:hear )?from our (?:customers|users|clients|community)|our word for it|success stories|case studies|` +
		`(?:from|on) (?:the|our) blog|(?:latest|recent|related|popular|featured) (?:blog )?(?:posts?|articles?|` +
		`stor(?:y|ies)|reading|customers?)|you (?:may|might) also like|further reading|(?:tip|quote) of the \pL+|` +
		`did you know|customer spotlight|kundenstimmen|témoignages|testimonios`)
)

func (u *unit) isQuotation() bool {
	if u == nil || u.isCell {
		return false
	}
	// Terms and release notes quote their own wording, so there it takes a line that names the speaker.
	if u.role == Terms || u.role == Releases {
		return quoted.MatchString(u.block) && u.nextBlock().isCredit()
	}
	if quoted.MatchString(u.block) || signed.MatchString(u.block) {
		return true
	}
	if u.isOpener() || isFragment(u.block) && !strings.HasSuffix(u.block, "!") {
		return false
	}
	if u.speaksOfOffer() {
		return false
	}
	// Questions are often put in the first person, and answers repeat them.
	personal := firstPerson.MatchString(u.block) && !strings.Contains(u.block, "?") && !u.inPlan
	next := u.nextBlock()
	return personal || next != nil && (byline.MatchString(next.block) || isNameAndTitle(next))
}

// isCredit reports whether a line, if it follows a quotation, says whose that is.
func (u *unit) isCredit() bool {
	return u != nil && (byline.MatchString(u.block) || dashed.MatchString(u.block) && isFragment(u.block))
}

func isNameAndTitle(u *unit) bool {
	next := u.nextBlock()
	return !u.isOpener() && len(strings.Fields(u.block)) > 1 && attribution.MatchString(u.block) &&
		next != nil && isFragment(next.block) && jobTitle.MatchString(next.block) && !u.inPlan
}

func (u *unit) nextBlock() *unit {
	next := u.next
	for next != nil && next.block == u.block {
		next = next.next
	}
	return next
}

func (u *unit) previousBlock() *unit {
	previous := u.previous
	for previous != nil && previous.block == u.block {
		previous = previous.previous
	}
	return previous
}

// isTestimonial reports whether a unit is part of a quotation, or of the lines that say whose it is.
func (u *unit) isTestimonial() bool {
	if u.isQuotation() {
		return true
	}
	if u.isCell || u.isOpener() && u.inPlan || hasDigit(u.block) && !byline.MatchString(u.block) {
		return false
	}
	previous := u.previousBlock()
	if previous.isQuotation() {
		return u.isCredit() || attribution.MatchString(u.block) && !u.inPlan
	}
	// A second line gives the speaker's job or firm.
	return previous != nil && !u.isOpener() && isFragment(u.block) && !u.inPlan && !byline.MatchString(previous.block) &&
		attribution.MatchString(previous.block) && previous.previousBlock().isQuotation()
}

func (u *unit) namesTestimonial() bool {
	return !u.inPlan && attribution.MatchString(u.text) && u.nextBlock().isQuotation()
}

// offerCue matches the words of a statement about what is sold, and on what terms.
var offerCue = anyWord(`plans?|tiers?|pricing|fees?|costs?|refund\pL*|money-back|guarantee\pL*|trials?|credits|` +
	`includ(?:es|ed)|unlimited|discounts?|subscriptions?|contracts?|no longer|now only|sales are|extra`)

func (u *unit) speaksOfOffer() bool { return len(prices(u.text)) > 0 || offerCue.MatchString(u.text) }

// rotates reports whether a unit is in a section of testimonials or teasers. Where such
// a section ends is not sure, so what speaks of the offer is news even there.
func (u *unit) rotates() bool {
	if u.isCell || u.inPlan || u.speaksOfOffer() {
		return false
	}
	if lead, _, found := strings.Cut(u.block, ": "); found && isFragment(lead) && rotating.MatchString(lead) {
		return true
	}
	// The first heading is the page's own, under which everything is.
	steps := with(u.place[min(1, len(u.place)):], u.opens)
	return slices.ContainsFunc(steps, func(s step) bool { return rotating.MatchString(s.name) })
}
