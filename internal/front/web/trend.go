package web

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/output/display"
)

// maxTrends is how many charts one track may have.
const maxTrends = 4

// trend charts the spans of a track that are in one currency and unit, and on the same billing terms.
// Its places are percentages, so that it fits any width with text of one size.
type trend struct {
	Unit     string
	From, To *timestamppb.Timestamp
	Ticks    []tick
	Levels   []level
}

// Brief reports whether the chart's ends need their times of day to be told apart.
func (c trend) Brief() bool { return c.length() < 72*time.Hour }

// Middle is the time halfway along the chart.
func (c trend) Middle() *timestamppb.Timestamp {
	return timestamppb.New(c.From.AsTime().Add(c.length() / 2))
}

func (c trend) length() time.Duration { return c.To.AsTime().Sub(c.From.AsTime()) }

type tick struct{ Y, Label string }

// level is a span in a chart. It lasts from X to End, where a step leads to NextY if the next run is on the chart.
type level struct {
	*span
	X, Y, LastX, End, NextY string
	// Look is "pinned", "stale", "partial", "excerpt" or "checked".
	Look string
}

// unit is the same for amounts that one line may join.
type unit struct {
	scale value.Scale
	size  float64
}

func unitOf(s *span) unit { return unit{s.quantity.Scale, s.quantity.Size} }

// trends is the charts of a track, and how many more its units would need.
type trends struct {
	Charts  []trend
	Omitted int
}

// Looks lists the looks of the points, if any is not that of a checked value.
func (t trends) Looks() (looks []string) {
	for _, chart := range t.Charts {
		for _, l := range chart.Levels {
			looks = append(looks, l.Look)
		}
	}
	slices.Sort(looks)
	looks = slices.Compact(looks)
	if slices.Equal(looks, []string{"checked"}) {
		return nil
	}
	return looks
}

// Trends charts the track if at least two runs gave it an amount. The unit that was last used comes first.
func (t *track) Trends() (out trends) {
	var groups [][]int
	runs := 0
	for i, s := range slices.Backward(t.Spans) {
		if s.quantity == nil {
			continue
		}
		runs += s.Runs
		g := slices.IndexFunc(groups, func(g []int) bool { return unitOf(t.Spans[g[0]]) == unitOf(s) })
		if g < 0 {
			g = len(groups)
			groups = append(groups, nil)
		}
		groups[g] = append(groups[g], i)
	}
	if runs < 2 {
		return out
	}
	out.Omitted = max(0, len(groups)-maxTrends)
	for _, group := range groups[:len(groups)-out.Omitted] {
		slices.Reverse(group)
		out.Charts = append(out.Charts, t.trend(group))
	}
	return out
}

// trend draws the spans of some indexes. All charts of a track cover the same time.
func (t *track) trend(group []int) trend {
	last := t.Spans[group[len(group)-1]].quantity
	c := trend{Unit: display.Line(last.Plural), From: t.Spans[0].From, To: t.Latest().To}
	var low, high float64
	for _, i := range group {
		low = min(low, t.Spans[i].quantity.Amount)
		high = max(high, t.Spans[i].quantity.Amount)
	}
	step := tickStep(high/2 - low/2)
	bottom := math.Floor(low / step)
	top := max(math.Ceil(high/step), bottom+1)
	y := func(amount float64) string { return share(top-amount/step, top-bottom) }
	x := func(at *timestamppb.Timestamp) string {
		return share(float64(at.AsTime().Sub(c.From.AsTime())), float64(c.length()))
	}
	for n := bottom; n <= top; n++ {
		c.Ticks = append(c.Ticks, tick{y(n * step), tickLabel(n * step)})
	}
	for n, i := range group {
		s := t.Spans[i]
		l := level{span: s, X: x(s.From), Y: y(s.quantity.Amount), LastX: x(s.To), End: x(s.To), Look: lookOf(s)}
		if n+1 < len(group) && group[n+1] == i+1 && !t.Spans[i+1].afterGap {
			l.End = x(t.Spans[i+1].From)
			l.NextY = y(t.Spans[i+1].quantity.Amount)
		}
		c.Levels = append(c.Levels, l)
	}
	return c
}

func lookOf(s *span) string {
	for _, look := range []string{"pinned", "stale", "partial", "excerpt"} {
		if s.Is(look) {
			return look
		}
	}
	return "checked"
}

// tickStep returns a round distance between ticks, of which at most two cover half of a range.
func tickStep(half float64) float64 {
	const least = 1e-12
	rough := max(cmp.Or(half/2, 1), least)
	power := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5} {
		if rough <= factor*power {
			return factor * power
		}
	}
	return 10 * power
}

// tickLabel spells a round amount briefly, such as "1.5M".
func tickLabel(amount float64) string {
	suffix := ""
	for _, larger := range strings.Fields("k M B T") {
		if math.Abs(amount) < 1000 {
			break
		}
		amount /= 1000
		suffix = larger
	}
	return strconv.FormatFloat(amount, 'g', 6, 64) + suffix
}
