package pagediff

import (
	"regexp"
	"strings"
	"time"

	"github.com/foray/foray/internal/domain/value"
)

// The cues are mostly English. Where none is found a change is reported, so another language has more noise.

func anyWord(alternatives string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|\PL)(?:` + alternatives + `)(?:\PL|$)`)
}

var (
	// stampCue says that a date is that of the page itself, or of its next event.
	stampCue = anyWord(`©|\(c\)|copyright|updated?|modified|generated|rendered|built|cached|refreshed|synced|` +
		`reviewed|revised|revision|edited|checked|verified|published|posted|printed|retrieved|accessed|viewed|` +
		`snapshot|as (?:of|at)|correct|accurate|current|today|(?:server|local) time(?::| is)|last \pL+ed|` +
		`webinars?|(?:live|next|group) (?:demo|session|tour|class|event|workshop)|aktualisiert|stand|` +
		`mise? à jour|actualizad[oa]|actualización|更新`)
	// termCue says that a date is one of the offer.
	termCue = anyWord(`ends?|ending|end.of.\pL+|expir\pL+|deadline|effective|(?:takes?|into) effect|in force|` +
		`appl(?:y|ies)|start(?:s|ing)|begin(?:s|ning)|retir\pL+|sunset\pL*|deprecat\pL+|discontinu\pL+|shut\pL*|` +
		`clos(?:es|ing)|stops?|removed|launch\pL*|arriv\pL+|coming|ships?|available|rises?|increases?|renew\pL*|` +
		`due|will|no longer|guarantee\pL*|locked|valid|endet|gültig|gilt`)
	// termPreposition does so only right before the date.
	termPreposition = regexp.MustCompile(`(?i)(?:^|\PL)(?:from|by|before|after|until|till|through|bis|ab)(?: \pL+)? $`)
	future          = anyWord(`will|no longer`)
)

// isStamp reports whether a unit is a line by which a page dates itself.
func (u *unit) isStamp() bool {
	const mostWords = 20
	return len(strings.Fields(u.text)) <= mostWords && !termCue.MatchString(u.text) && ownStamp.MatchString(u.text)
}

// isBareStamp reports whether a unit is a stamp with no room for anything but its time, however that is written.
func (u *unit) isBareStamp() bool {
	const mostWords = 6
	return u.role != Releases && len(strings.Fields(u.text)) <= mostWords && u.isStamp() && !u.speaksOfOffer()
}

// ownStamp is the part of stampCue that is sure without a date.
var ownStamp = regexp.MustCompile(`(?i)©|^copyright \d|\b(?:server|local|current) time(?::| is\b| \d)|` +
	`^(?:updated|stand|aktualisiert|mise? à jour|actualizado):? (?:on |am |le |el |\d|an? |yesterday|today|just)|` +
	`\blast (?:updated|modified|edited|reviewed|revised|checked|refreshed|synced)\b|` +
	`^(?:this )?page (?:was )?(?:generated|rendered|served|built|loaded)\b`)

func lastMatch(re *regexp.Regexp, text string) int {
	all := re.FindAllStringIndex(text, -1)
	if len(all) == 0 {
		return -1
	}
	return all[len(all)-1][1]
}

// isStampDate reports whether a date is the page's own, and no fact of the offer. The nearest cue before it decides.
func (u *unit) isStampDate(d value.Date) bool {
	before := u.text[:d.Start]
	if termPreposition.MatchString(before) || future.MatchString(u.text) {
		return false
	}
	if stamp, term := lastMatch(stampCue, before), lastMatch(termCue, before); stamp != term {
		// In release notes, "Updated the API on…" is the news.
		return stamp > term && (u.role != Releases || u.isStamp() || len(words(u.text[d.End:])) == 0)
	}
	bare := len(words(before+" "+u.text[d.End:])) <= 2
	around := u.text + " " + u.innermost(levelRow) + " " + u.innermost(levelColumn)
	if bare && u.previous != nil && !u.isCell {
		around += " " + u.previous.text
	}
	switch {
	case termCue.MatchString(around) || u.role == Releases:
		return false
	case stampCue.MatchString(around):
		return true
	case u.isCell:
		return false
	}
	return bare || isRecent(d, u.readAt)
}

// isRecent reports whether a date is that of the reading, give or take a time zone and a cache.
func isRecent(d value.Date, read time.Time) bool {
	const slack = 48 * time.Hour
	for _, day := range d.Readings {
		if read.Sub(time.Date(day.Year, time.Month(day.Month), day.Day, 12, 0, 0, 0, time.UTC)).Abs() <= slack {
			return true
		}
	}
	return false
}

const duration = `(?:\d+|an?|one|a few) ?(?:seconds?|secs?|minutes?|mins?|hours?|hrs?|days?|weeks?|months?|[dhms])\b`

var (
	// age matches how long ago something was, and what is left of a time.
	age = regexp.MustCompile(`(?i)\b(?:(?:` + duration + `,? ?)+(?:ago|left|remaining|to go)|just now|` +
		`\d\d?:\d\d:\d\d)\b`)
	// countdown matches the time for which a sale still runs, in its group.
	countdown = regexp.MustCompile(`(?i)\b(?:sale|offer|deal|discount|promo\pL*|hurry|webinar|event)\b.{0,40}` +
		`\b(?:in|for|only):? ((?:` + duration + `(?:,| and)? ?)+)`)
	// clock matches what goes with a stamp's date.
	clock = regexp.MustCompile(`(?i)\b(?:\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?|\d\d? ?[ap]m|(?:19|20)\d\d|` +
		`(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|yesterday|today|[\d.]+ ?(?:ms|s|seconds))\b`)
	// namedID and hexID match, in their groups, what a server makes up for each answer.
	namedID = regexp.MustCompile(`(?i)\b(?:id|ref|reference|request|session|trace|build|commit|node|server|served by|` +
		`token|visitor)\b[ :#]+([\w.-]*\d[\w-]*)`)
	hexID = regexp.MustCompile(`(?i)\b((?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-)?[0-9a-f]{7,})\b`)
)

// liveSpans returns the stretches, other than dates and counters, that change by themselves.
func (u *unit) liveSpans(stamped bool) (spans [][]int) {
	if u.isCell && !stamped {
		return nil
	}
	if len(prices(u.text)) == 0 && stamped {
		spans = clock.FindAllStringIndex(u.text, -1)
	}
	if !condition.MatchString(u.text) && !limitCue.MatchString(u.text) {
		spans = append(spans, age.FindAllStringIndex(u.text, -1)...)
	}
	for _, m := range countdown.FindAllStringSubmatchIndex(u.text, -1) {
		if saleEnd.MatchString(u.text[m[0]:m[2]]) {
			spans = append(spans, m[2:4])
		}
	}
	for _, re := range []*regexp.Regexp{namedID, hexID} {
		for _, m := range re.FindAllStringSubmatchIndex(u.text, -1) {
			if isID(u.text[m[2]:m[3]], u.text[m[0]:m[2]]) && !counted.MatchString(u.text[m[2]:]) {
				spans = append(spans, m[2:4])
			}
		}
	}
	return spans
}

var (
	saleEnd = anyWord(`ends?|expires?|closes|starts|begins|hurry`)
	// condition marks a rule, in which "30 days left" is no countdown.
	condition = anyWord(`if|when|unless|must|more than|less than|at least|fewer than`)
	mixedID   = regexp.MustCompile(`(?i)\d[a-z]+\d|[a-z]\d+[a-z]|^[a-z]+[\d-]{3,}$|^\d+[a-f]{3,}$`)
	idName    = anyWord(`id|ref|reference|build|trace|visitor|served by`)
	// counted matches a number of things, as in "Build 500 landing pages".
	counted = regexp.MustCompile(`^\d+[kKM]?\+?(?: \pL{3,})? \p{Ll}{3,}s\b`)
)

// isID keeps "Server 2019" and "request 500" from passing for ids.
func isID(id, name string) bool {
	return len(id) >= 6 && mixedID.MatchString(id) || len(id) >= 3 && idName.MatchString(name)
}

var (
	// limitCue says that a figure is what a customer gets, or must give.
	limitCue = anyWord(`up to|per|each|every|includ\pL+|max\pL*|min(?:imum)?|limit\pL*|at (?:least|most)|quota|` +
		`allow\pL*|capped|can|may|must|need\pL*|requir\pL+|free|off|for (?:teams|companies|businesses)|sla|guarantee\pL*`)
	// boastCue says that a figure counts what the vendor has done, or who is there.
	boastCue = anyWord(`trust(?:ed|s)?|join(?:ed)?|loved|used by|chosen by|chose|rel(?:y|ies|ied) on|rated|` +
		`rating|already|so far|to date|and counting|this (?:week|month|year|morning)|today|yesterday|right now|online|` +
		`(?:last|past) (?:\d+ )?(?:hours?|days|week|month)|viewing|looking at|viewed|served|serving|powering|` +
		`worldwide|around the world|happy|signed up|switched|helpful|since (?:launch|\d{4})|out of 5|min read|` +
		`(?:spots?|seats?|places?) (?:left|remaining)`)
	// audienceCue is the part of boastCue that is sure even of a small figure, or in a plan's card.
	audienceCue = anyWord(`(?:trusted|loved|used|chosen) by|viewing|looking at|signed up|rated|rating|out of 5|` +
		`min read|helpful|online now|(?:spots?|seats?|places?) (?:left|remaining)`)
	// tally matches, after a figure, what is only ever counted.
	tally = regexp.MustCompile(`(?i)^\+? ?(?:\pL+ ){0,2}(?:reviews?|ratings?|views|stars?|downloads|installs|followers|` +
		`visitors|likes|comments|votes|upvotes|shares|forks|readers|people|customers|companies|businesses|` +
		`organi[sz]ations|developers|kunden|clients)\b`)
)

// isCounter reports whether a figure counts the vendor's audience or its work, and is no price or limit.
func (u *unit) isCounter(f value.Figure) bool {
	text := u.text
	if bareValue.MatchString(text) && !u.inPlan && !u.isCell && u.next != nil && isFragment(u.next.text) {
		text += " " + u.next.text // a large figure above its caption
	}
	boasts := boastCue.MatchString(text)
	switch {
	case u.isCell:
		return false
	case value.IsCurrency(f.Unit):
		amount, _ := f.Float()
		return boasts && amount >= 100_000 && !limitCue.MatchString(text)
	case f.Unit != "" && !audienceCue.MatchString(text[f.End:]):
		return false
	case limitCue.MatchString(near(text, f)):
		return false
	}
	if audienceCue.MatchString(text) {
		return true
	}
	// A small figure is mostly a limit, whatever words are around it.
	const leastCount = 100
	amount, certain := f.Float()
	isLarge := !certain || amount >= leastCount
	isTally := !limitCue.MatchString(text) && tally.MatchString(text[f.End:])
	return !u.inPlan && !u.speaksOfOffer() && (isTally || boasts && isLarge)
}

// near returns the few words on either side of a figure.
func near(text string, f value.Figure) string {
	before := strings.Fields(text[:f.Start])
	after := strings.Fields(text[f.End:])
	return strings.Join(before[max(0, len(before)-3):], " ") + " # " + strings.Join(after[:min(len(after), 3)], " ")
}

// drifts reports whether a figure has moved as only a count does: a little, between numbers that nobody would choose.
func drifts(a, b value.Figure) bool {
	x, okX := a.Float()
	y, okY := b.Float()
	if !okX || !okY || a.Unit != "" || b.Unit != "" {
		return false
	}
	isChosen := func(n float64) bool { return int64(n)%50 == 0 || int64(n)%64 == 0 }
	const afterYears = 2200
	return min(x, y) > afterYears && max(x, y) < 1.25*min(x, y) && !isChosen(x) && !isChosen(y)
}
