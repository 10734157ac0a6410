package pdf

import (
	"math"

	"github.com/klippa-app/go-pdfium/structs"
)

// span is a stretch of one axis, in points.
type span struct{ from, to float64 }

func (s span) length() float64       { return s.to - s.from }
func (s span) middle() float64       { return (s.from + s.to) / 2 }
func (s span) holds(at float64) bool { return s.from <= at && at <= s.to }
func (s span) overlaps(o span) bool  { return s.from < o.to && o.from < s.to }
func (s span) union(o span) span     { return span{min(s.from, o.from), max(s.to, o.to)} }
func (s span) grown(by float64) span { return span{s.from - by, s.to + by} }
func (s span) gapTo(o span) float64  { return max(o.from-s.to, s.from-o.to) }
func near(a, b, within float64) bool { return math.Abs(a-b) <= within }

// aligned reports whether two spans share their start, their middle or their end.
func (s span) aligned(o span, within float64) bool {
	return near(s.from, o.from, within) || near(s.middle(), o.middle(), within) || near(s.to, o.to, within)
}

// unite returns the stretches that spans cover, in order. Those no further apart than gap are one.
func unite(spans []span, gap float64) (united []span) {
	sortBy(spans, func(s span) float64 { return s.from })
	for _, s := range spans {
		if last := len(united) - 1; last >= 0 && s.from-united[last].to <= gap {
			united[last] = united[last].union(s)
		} else {
			united = append(united, s)
		}
	}
	return united
}

// box is a rectangle on an upright page, where y grows downward.
type box struct{ x, y span }

func (b box) union(o box) box  { return box{b.x.union(o.x), b.y.union(o.y)} }
func (b box) holds(o box) bool { return b.x.holds(o.x.middle()) && b.y.holds(o.y.middle()) }

type point struct{ x, y float64 }

// cornersOf returns the lower left corner and the upper right.
func cornersOf(r structs.FPDF_FS_RECTF) [2]point {
	return [2]point{{float64(r.Left), float64(r.Bottom)}, {float64(r.Right), float64(r.Top)}}
}

// matrix is a PDF's affine map.
type matrix struct{ a, b, c, d, e, f float64 }

func matrixOf(m structs.FPDF_FS_MATRIX) matrix {
	return matrix{float64(m.A), float64(m.B), float64(m.C), float64(m.D), float64(m.E), float64(m.F)}
}

func (m matrix) apply(p point) point { return point{m.a*p.x + m.c*p.y + m.e, m.b*p.x + m.d*p.y + m.f} }

// then returns the map that applies m and then n.
func (m matrix) then(n matrix) matrix {
	origin := n.apply(point{m.e, m.f})
	return matrix{m.a*n.a + m.b*n.c, m.a*n.b + m.b*n.d, m.c*n.a + m.d*n.c, m.c*n.b + m.d*n.d, origin.x, origin.y}
}

// bounds returns the box around points, of which there must be one.
func (m matrix) bounds(points ...point) box {
	var all box
	for i, p := range points {
		p = m.apply(p)
		one := box{span{p.x, p.x}, span{p.y, p.y}}
		if i == 0 {
			all = one
		}
		all = all.union(one)
	}
	return all
}
