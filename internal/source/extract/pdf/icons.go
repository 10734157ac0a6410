package pdf

import (
	"math"

	"github.com/foray/foray/internal/source/extract/line"
)

// maxIcons is the most on a page of tables. More are the marks of a chart.
const maxIcons = 1000

// iconWords returns a word for each icon that is on a line of text. A picture of several shapes is one icon.
func iconWords(icons []icon, words []word) (found []word) {
	if len(icons) > maxIcons {
		return nil
	}
	var whole []icon
	for _, part := range icons {
		last := len(whole) - 1
		if last >= 0 && whole[last].x.gapTo(part.x) < 2 && whole[last].y.gapTo(part.y) < 2 {
			whole[last] = icon{whole[last].union(part.box), whole[last].hash*31 + part.hash}
		} else {
			whole = append(whole, part)
		}
	}
	for _, ic := range whole {
		beside, ok := wordBeside(ic.box, words)
		if !ok || !isIconSized(ic.box) || ic.y.length() > 2.2*beside.size {
			continue
		}
		w := word{text: line.Icon(ic.hash), x: ic.x, base: beside.base, size: beside.size, before: typedSpace, order: -1}
		if max(ic.x.length(), ic.y.length()) < 0.45*beside.size {
			w.text = "•"
		}
		if !near(beside.box().y.middle(), ic.y.middle(), 0.4*beside.size) {
			w.base = ic.y.middle() + 0.3*beside.size
		}
		found = append(found, w)
	}
	return found
}

// wordBeside returns the word most level with a picture. There is none if the picture is the ground of a word.
func wordBeside(picture box, words []word) (beside word, ok bool) {
	least := math.Inf(1)
	for _, w := range words {
		if picture.holds(w.box()) || w.box().holds(picture) {
			return word{}, false
		}
		offset := math.Abs(w.box().y.middle() - picture.y.middle())
		if offset < least && offset < w.size && !w.turned {
			beside = w
			least = offset
			ok = true
		}
	}
	return beside, ok
}
