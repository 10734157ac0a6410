package office

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/source/extract/footnote"
	"github.com/foray/foray/internal/source/extract/table"
)

// presentation reads a PPTX. Each slide is a section, and its number is that of a page.
type presentation struct {
	page    *page.Page
	numbers *formatter
	budget  cellBudget
	// layouts holds, by part, the shapes that slides take their places from.
	layouts map[string][]*node
}

func readPresentation(p *page.Page, main part) error {
	numbers, err := newFormatter(false)
	defer numbers.close()
	if err != nil {
		return err
	}
	deck := presentation{page: p, numbers: numbers, layouts: map[string][]*node{}}
	for i, entry := range main.child("sldIdLst").all("sldId") {
		source, err := main.archive.part(main.target(entry.attr("id")))
		if err != nil {
			return err
		}
		s := slide{presentation: &deck, source: source, number: i + 1}
		if err := s.read(); err != nil {
			return err
		}
	}
	return nil
}

type slide struct {
	*presentation
	source part
	number int
	layout []*node
	title  string
	shapes []shape
}

func (s *slide) read() error {
	if err := s.readLayout(); err != nil {
		return err
	}
	if err := s.gather(s.source.child("cSld", "spTree"), func(r rect) rect { return r }); err != nil {
		return err
	}
	notes, err := s.source.related("notesSlide")
	if err != nil {
		return err
	}
	p := s.page
	first := len(p.Blocks)
	p.Blocks = append(p.Blocks, page.Block{Text: cmp.Or(s.title, "Slide "+strconv.Itoa(s.number)), Level: 1})
	writeShapes(p, s.shapes)
	writeNotes(p, notes.node)
	if s.title == "" && len(p.Blocks) == first+1 {
		p.Blocks = p.Blocks[:first]
		return nil
	}
	hidden := s.source.attr("show") != "" && !s.source.flag("show")
	if hidden {
		p.Blocks[first].Text = hiddenLabel + " " + p.Blocks[first].Text
	}
	for i := first; i < len(p.Blocks); i++ {
		p.Blocks[i].Page = s.number
		p.Blocks[i].Hidden = p.Blocks[i].Hidden || hidden
	}
	footnote.Attach(p.Blocks, footnote.Hints{First: first})
	return nil
}

func (s *slide) readLayout() error {
	for _, name := range s.source.targets("slideLayout") {
		if _, read := s.layouts[name]; !read {
			layout, err := s.source.archive.parse(name, nil)
			if err != nil {
				return err
			}
			s.layouts[name] = layout.all("sp")
		}
		s.layout = s.layouts[name]
	}
	return nil
}

func placeholder(shape *node) *node { return shape.child("nvSpPr", "nvPr", "ph") }

func writeNotes(p *page.Page, notes *node) {
	for _, sp := range notes.all("sp") {
		if placeholder(sp).attr("type") != "body" {
			continue
		}
		for _, b := range paragraphs(sp.child("txBody")) {
			b.Text = "[speaker notes] " + b.Text
			b.Hidden = true
			p.Blocks = append(p.Blocks, b)
		}
	}
}

// gather finds the shapes of a group that hold text. toSlide maps the group's coordinates to the slide's.
func (s *slide) gather(group *node, toSlide func(rect) rect) error {
	if group == nil {
		return nil
	}
	for _, n := range group.children {
		var err error
		switch n.name {
		case "sp":
			s.addText(n, toSlide)
		case "graphicFrame":
			err = s.addFrame(n, toSlide(rectOf(n.child("xfrm"), "off", "ext")))
		case "grpSp":
			transform := n.child("grpSpPr", "xfrm")
			inner, outer := rectOf(transform, "chOff", "chExt"), rectOf(transform, "off", "ext")
			err = s.gather(n, func(r rect) rect { return toSlide(r.moved(inner, outer)) })
		case "AlternateContent", "Choice":
			err = s.gather(n, toSlide)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *slide) addText(sp *node, toSlide func(rect) rect) {
	kind := placeholder(sp).attr("type")
	blocks := paragraphs(sp.child("txBody"))
	switch {
	case len(blocks) == 0, kind == "sldNum", sp.child("nvSpPr", "cNvPr").flag("hidden"):
	case s.title == "" && (kind == "title" || kind == "ctrTitle"):
		s.title = bodyText(sp.child("txBody")).String()
	default:
		s.shapes = append(s.shapes, shape{rect: toSlide(rectOf(s.transform(sp), "off", "ext")), blocks: blocks})
	}
}

// transform returns the place of a shape, which a placeholder may leave to the layout.
func (s *slide) transform(sp *node) *node {
	own := sp.child("spPr", "xfrm")
	if own != nil || placeholder(sp) == nil {
		return own
	}
	i := slices.IndexFunc(s.layout, func(other *node) bool {
		return placeholder(other) != nil && placeholder(other).attr("idx") == placeholder(sp).attr("idx")
	})
	return item(s.layout, i).child("spPr", "xfrm")
}

// addFrame adds a table, a chart or a diagram.
func (s *slide) addFrame(frame *node, at rect) error {
	content := frame.child("graphic", "graphicData")
	added := shape{rect: at, rows: slideTable(content.child("tbl"))}
	relation := cmp.Or(content.child("chart").attr("id"), content.child("relIds").attr("dm"))
	if name := s.source.target(relation); name != "" {
		data, err := s.source.archive.parse(name, nil)
		if err != nil {
			return err
		}
		added.blocks = paragraphs(data)
		added.rows, err = s.chartTable(data)
		if err != nil {
			return err
		}
	}
	if len(added.blocks)+len(added.rows) > 0 {
		s.shapes = append(s.shapes, added)
	}
	return nil
}

func slideTable(tbl *node) (rows []table.Row) {
	for _, tr := range tbl.all("tr") {
		var row table.Row
		for _, tc := range tr.all("tc") {
			if tc.flag("hMerge") || tc.flag("vMerge") {
				continue
			}
			cell := bodyText(tc.child("txBody")).cell()
			cell.ColumnSpan = tc.number("gridSpan")
			cell.RowSpan = tc.number("rowSpan")
			row.Cells = append(row.Cells, cell)
		}
		rows = append(rows, row)
	}
	presumeHeader(rows)
	return rows
}

// paragraphs returns a block for each paragraph within n that has text.
func paragraphs(n *node) (blocks []page.Block) {
	var lead leadIn
	for _, p := range n.all("p") {
		var t text
		writeParagraph(&t, p)
		if b := (page.Block{Text: t.String()}); b.Text != "" {
			b.LeadIn = lead.next(b.Text, !strings.HasSuffix(b.Text, ":"))
			blocks = append(blocks, b)
		}
	}
	return blocks
}

func bodyText(body *node) *text {
	var t text
	for _, p := range body.all("p") {
		writeParagraph(&t, p)
		t.breakLine()
	}
	return &t
}

func writeParagraph(t *text, p *node) {
	for _, run := range p.children {
		properties := run.child("rPr")
		l := look{bold: properties.flag("b"), size: properties.number("sz"), font: properties.child("latin").attr("typeface")}
		offset := strings.TrimSuffix(properties.attr("baseline"), "%")
		l.Lowered = strings.HasPrefix(offset, "-")
		l.Raised = !l.Lowered && offset != "" && offset != "0"
		l.Struck = properties.attr("strike") == "sngStrike" || properties.attr("strike") == "dblStrike"
		content := strings.ReplaceAll(run.child("t").value(), "\t", "\n")
		if strings.ContainsFunc(content, func(r rune) bool { return r>>8 == 0xf0 }) {
			l.font = properties.child("sym").attr("typeface")
		}
		if run.name == "br" {
			content = "\n"
		}
		t.write(content, l)
	}
}
