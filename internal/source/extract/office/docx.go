package office

import (
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/source/extract/footnote"
	"github.com/foray/foray/internal/source/extract/line"
)

// document reads a DOCX with its tracked changes accepted.
type document struct {
	page   *page.Page
	main   part
	styles styleSheet
	leadIn leadIn
	// notes numbers the footnotes and endnotes, by kind and id, in the order of their marks.
	// One with a mark of its own has 0.
	notes    map[noteID]int
	numbered int
	// typedMarks holds the numbers of the notes that were typed as paragraphs.
	typedMarks map[string]bool
	// boxes holds the text boxes of the paragraph or table at hand, which are read after it.
	boxes []*node
	// inCell says that a picture may stand for a value.
	inCell bool
}

type noteID struct{ kind, id string }

func readDocument(p *page.Page, main part) error {
	styles, err := main.related("styles")
	if err != nil {
		return err
	}
	d := document{page: p, main: main, styles: newStyleSheet(styles.node), notes: map[noteID]int{}}
	d.typedMarks = d.findTypedMarks()
	d.blocks(main.node)
	marks, err := d.readNotes()
	if err != nil {
		return err
	}
	if err := d.readMargins(); err != nil {
		return err
	}
	footnote.Attach(p.Blocks, footnote.Hints{Marks: marks})
	return nil
}

func (d *document) findTypedMarks() map[string]bool {
	marks := map[string]bool{}
	for _, p := range d.main.all("p") {
		first := p.child("r")
		if d.styles.ofRun(first.child("rPr"), look{}).Raised {
			marks[strings.TrimSpace(first.child("t").value())] = true
		}
	}
	return marks
}

// readNotes adds the notes that the text refers to, and returns their marks by block.
func (d *document) readNotes() (map[int]string, error) {
	marks := map[int]string{}
	for _, kind := range []string{"footnote", "endnote"} {
		notes, err := d.main.related(kind + "s")
		if err != nil {
			return nil, err
		}
		for _, note := range notes.all(kind) {
			number, referred := d.notes[noteID{kind, note.attr("id")}]
			text := d.aside(note)
			if !referred || text == "" {
				continue
			}
			if number > 0 {
				marks[len(d.page.Blocks)] = line.Raise(strconv.Itoa(number))
			}
			d.page.Blocks = append(d.page.Blocks, page.Block{Text: text})
		}
	}
	return marks, nil
}

// readMargins adds what the heads and feet of the pages say, once.
func (d *document) readMargins() error {
	seen := map[string]bool{}
	for _, name := range slices.Concat(d.main.targets("header"), d.main.targets("footer")) {
		margin, err := d.main.archive.part(name)
		if err != nil {
			return err
		}
		text := d.aside(margin.node)
		if !seen[text] && strings.Trim(text, "0123456789 -/") != "" {
			d.page.Blocks = append(d.page.Blocks, page.Block{Text: text})
		}
		seen[text] = true
	}
	return nil
}

// isRemoved reports whether an element holds text that a tracked change took away.
func isRemoved(n *node) bool { return n.name == "del" || n.name == "moveFrom" }

func (d *document) blocks(parent *node) {
	for _, n := range parent.children {
		switch {
		case n.name == "p":
			d.paragraph(n)
		case n.name == "tbl":
			d.table(n)
		case !isRemoved(n):
			d.blocks(n)
		}
		boxes := d.boxes
		d.boxes = nil
		for _, box := range boxes {
			d.blocks(box)
		}
	}
}

func (d *document) paragraph(p *node) {
	var t text
	style := d.styles.ofParagraph(p.child("pPr"))
	d.inline(&t, p, style.look)
	if b := (page.Block{Text: t.String(), Level: style.level}); b.Text != "" {
		b.LeadIn = d.leadIn.next(b.Text, style.listed && style.level == 0)
		d.page.Blocks = append(d.page.Blocks, b)
	}
}

// oneLine returns all the text within a cell or a note.
func (d *document) oneLine(n *node) *text {
	var t text
	d.inline(&t, n, look{})
	return &t
}

// aside returns the text of a note, a head or a foot, with that of its text boxes.
func (d *document) aside(n *node) string {
	t := d.oneLine(n)
	for len(d.boxes) > 0 {
		box := d.boxes[0]
		d.boxes = d.boxes[1:]
		d.inline(t, box, look{})
	}
	return t.String()
}

func (d *document) inline(t *text, parent *node, l look) {
	for _, n := range parent.children {
		switch n.name {
		case "del", "moveFrom", "pPr", "rPr", "sdtPr", "rt":
		case "p":
			d.inline(t, n, d.styles.ofParagraph(n.child("pPr")).look)
			t.breakLine()
		case "r":
			d.inline(t, n, d.styles.ofRun(n.child("rPr"), l))
		case "t":
			l.Mark = l.Raised && line.IsRaisable(n.value()) && d.typedMarks[n.value()]
			t.write(strings.ReplaceAll(n.value(), "\n", " "), l)
		case "tab", "ptab", "br", "cr":
			t.breakLine()
		case "tbl":
			t.write(d.nestedTable(n), l)
		case "txbxContent":
			d.boxes = append(d.boxes, n)
		case "footnoteReference", "endnoteReference":
			d.reference(t, n, l)
		default:
			d.special(t, n, l)
		}
	}
}

// special writes symbols, pictures and the parts of equations, and passes through what only wraps text.
func (d *document) special(t *text, n *node, l look) {
	switch n.name {
	case "noBreakHyphen":
		t.write("-", l)
	case "sym":
		char, _ := strconv.ParseUint(n.attr("char"), 16, 16)
		l.font = n.attr("font")
		t.write(string(rune(char)), l)
	case "blip":
		if d.inCell {
			t.write(" "+line.Icon(crc32.ChecksumIEEE([]byte(d.main.target(n.attr("embed")))))+" ", l)
		}
	case "sup":
		l.Raised = true
	case "sub":
		l.Lowered = true
	case "den":
		t.write("/", l)
	}
	d.inline(t, n, l)
}

func (d *document) reference(t *text, n *node, l look) {
	id := noteID{strings.TrimSuffix(n.name, "Reference"), n.attr("id")}
	if n.flag("customMarkFollows") {
		d.notes[id] = 0
		return
	}
	if d.notes[id] == 0 {
		d.numbered++
		d.notes[id] = d.numbered
	}
	l.Style = line.Style{Raised: true, Mark: true, Struck: l.Struck}
	t.write(strconv.Itoa(d.notes[id]), l)
}
