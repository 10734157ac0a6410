package extract_test

import (
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/source/extract"
	"github.com/foray/foray/internal/source/extract/fault"
)

// marker matches the words that are traced from a document to its text.
var marker = regexp.MustCompile(`\bQ[a-z]{1,8}\b`)

// markerOf returns a different marker for each number.
func markerOf(n int) string {
	return "Q" + strings.Map(func(digit rune) rune { return digit - '0' + 'a' }, fmt.Sprintf("%04d", n))
}

// checkTables reads a document, which may be refused. If it is not, its text is in proportion to the
// size of its source and has all of words, and each row is as wide as its header.
func checkTables(t *testing.T, name, body string, size int, words []string) {
	t.Helper()
	p, err := extract.Page(name, "", []byte(body))
	if errors.Is(err, fault.ErrReader) {
		t.Fatal(err)
	}
	if err != nil {
		return
	}
	text := p.Text()
	if limit := 32<<10 + 200*size; len(text) > limit {
		t.Fatalf("%d bytes give %d of text", size, len(text))
	}
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("%s is lost from %.2000q: %.2000q", word, body, text)
		}
	}
	for _, b := range p.Blocks {
		checkRow(t, p, b)
	}
}

func checkRow(t *testing.T, p *page.Page, b page.Block) {
	t.Helper()
	if strings.TrimSpace(b.Text) == "" {
		t.Fatal("a block is blank")
	}
	if b.Row == nil {
		return
	}
	if strings.Contains(b.Text, "\n") || !slices.Equal(strings.Split(b.Text, "\t"), b.Row.Cells) {
		t.Fatalf("the row %q has the cells %q", b.Text, b.Row.Cells)
	}
	if columns := p.Tables[b.Row.Table].Columns; columns != nil && len(columns) != len(b.Row.Cells) {
		t.Fatalf("a row of %d cells is under %d columns", len(b.Row.Cells), len(columns))
	}
}

// htmlPieces are put together in any order. Each "@" becomes a marker.
var htmlPieces = []string{
	"<table>", "</table>", "<tr>", "<td>@", "<th>@", "<td>", "<td>$5 @", "<thead>", "<tbody>", "<caption>@",
	"<td colspan=2>@", "<td rowspan=2>@", "<th colspan=3 rowspan=2>@", "<td rowspan=0>@", "<td colspan=9999>@",
	"<td colspan=-1 rowspan=x>@", "<td><b>@</b>", "<th><h3>@</h3><p>$9 @", "<th><h3>Solo</h3><p>$9 @", "<td>Yes",
	"<div role=table>", "<div role=grid>", "<div role=rowgroup>", "<div role=row>", "</div>", "<div>", " @ ",
	"<div role=cell>@</div>", "<div role=columnheader>@</div>", "<div role=rowheader>@</div>", "<div role=gridcell>",
	"<div role=cell aria-colindex=4>@</div>", "<div role=cell aria-colspan=2 aria-rowspan=2>@</div>",
	"<div class=flex>", `<div class="grid grid-cols-3">`, "<div class=col-span-2>@</div>", "<div>@</div>", "<div>5</div>",
	"<pre>", "\t\n", "<br>", "<s>", "</s>", "<h2>@</h2>", "<table class=a>", strings.Repeat("<div>", 9),
	strings.Repeat("<th>1", 130), "<tr><th>@<th>@<th>@", "<tr><td>@<td>1<td>2",
	"<img alt=Yes>", "<img role=cell src=a.png>", "<div role=cell><img alt=No></div>",
}

func FuzzHTMLTables(f *testing.F) {
	f.Add([]byte{0, 7, 2, 12, 4, 2, 17, 8, 2, 11, 6, 10, 2, 3, 0, 48, 1, 1})
	f.Add([]byte{20, 23, 28, 28, 28, 24, 23, 29, 32, 24, 23, 29, 31, 24, 24})
	f.Add([]byte{34, 36, 36, 36, 36, 37, 37, 36, 35, 24, 44, 47, 1, 43, 44, 48})
	f.Fuzz(checkPieces)
}

func TestTablesOfRandomPieces(t *testing.T) {
	t.Parallel()
	random := rand.NewChaCha8([32]byte{})
	for i := range 300 {
		picks := make([]byte, 5+i%50)
		_, _ = random.Read(picks) // it never fails
		checkPieces(t, picks)
	}
}

// checkPieces reads the page that has a piece for each byte.
func checkPieces(t *testing.T, picks []byte) {
	var source strings.Builder
	var words []string
	for _, pick := range picks[:min(len(picks), 100)] {
		parts := strings.Split(htmlPieces[int(pick)%len(htmlPieces)], "@")
		source.WriteString(parts[0])
		for _, part := range parts[1:] {
			word := markerOf(len(words))
			words = append(words, word)
			source.WriteString(word + part)
		}
	}
	checkTables(t, "a.html", "<body>"+source.String(), source.Len(), words)
}

func FuzzSeparatedValues(f *testing.F) {
	f.Add("Qa,Qb,Qc\nQd,\"1,5\",Qe\n\n,Qf,Qg\n,,Qh\nQi,$4*,27\" Qj\n* Before Qk tax.\n")
	f.Add("Qa\tQb\t\tQc\tQd\nQe\t4\t\tQf\t5\n")
	f.Add("sep=;\nQa;Qb\nQc;Qd;Qe\n\"Qf\nQg\";1;2")
	f.Fuzz(func(t *testing.T, text string) {
		// Other bytes may be read in another encoding.
		text = strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "")
		checkTables(t, "a.csv", text, len(text), marker.FindAllString(text, -1))
	})
}

// The input is separated values, which are written as a table in Markdown, and also read as Markdown themselves.
func FuzzMarkdownTables(f *testing.F) {
	f.Add("Qa,Qb,Qc\nQd,**$5**,~~Qe~~\nQf\n,`Qg`,Qh | Qi\n")
	f.Add("| Qa | Qb |\n|:--|--:|\n| Qc | <s>1</s><br>2 |\n> Qd|Qe\n> -|-\n> 1|2|3\n")
	f.Fuzz(func(t *testing.T, text string) {
		checkTables(t, "a.md", text, len(text), nil)
		reader := csv.NewReader(strings.NewReader(text))
		reader.FieldsPerRecord = -1
		rows, err := reader.ReadAll()
		// Tags, links and MDX's expressions may hide text.
		hides := func(r rune) bool { return r > '~' || r < ' ' && r != '\n' || strings.ContainsRune(`<[{\`, r) }
		if err != nil || len(rows) == 0 || strings.ContainsFunc(text, hides) {
			return
		}
		width := len(slices.MaxFunc(rows, func(a, b []string) int { return len(a) - len(b) }))
		rows[0] = append(rows[0], make([]string, width-len(rows[0]))...)
		rows = slices.Insert(rows, 1, slices.Repeat([]string{"-"}, width))
		escape := strings.NewReplacer("|", `\|`, "\n", " ")
		var source string
		for _, row := range rows {
			for _, cell := range row {
				source += "| " + escape.Replace(cell) + " "
			}
			source += "|\n"
		}
		checkTables(t, "a.md", source, len(source), marker.FindAllString(text, -1))
	})
}

// markersAt returns the markers in the elements of a part whose path matches.
// There are none if the part has an element or an attribute by which a format hides text.
func markersAt(part string, path, hides *regexp.Regexp) (words []string) {
	if hides.MatchString(part) {
		return nil
	}
	decoder := xml.NewDecoder(strings.NewReader(part))
	var open []string
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		switch token := token.(type) {
		case xml.StartElement:
			open = append(open, token.Name.Local)
		case xml.CharData:
			if path.MatchString(strings.Join(open, "/")) {
				words = append(words, marker.FindAllString(string(token), -1)...)
			}
		case xml.EndElement:
			open = open[:len(open)-1]
			if len(open) == 0 {
				return words
			}
		}
	}
	return words
}

func related(kind, target string) string {
	return fmt.Sprintf(`<Relationships><Relationship Id="a" Type=%q Target=%q/></Relationships>`, kind, target)
}

// spelt writes out the short forms of a seed: "{" and "}" around the text of a paragraph.
var spelt = strings.NewReplacer("{", "<p><r><t>", "}", "</t></r></p>").Replace

func docxOf(t *testing.T, body string) string {
	return zipped(t, map[string]string{"word/document.xml": "<document>" + body + "</document>"})
}

func FuzzDOCX(f *testing.F) {
	f.Add(spelt(`<tbl><tblGrid><gridCol w="900"/><gridCol w="8"/><gridCol w="900"/></tblGrid>` +
		`<tr><trPr><tblHeader/></trPr><tc>{Qa}</tc><tc><tcPr><gridSpan val="2"/></tcPr>{Qb}</tc></tr>` +
		`<tr><trPr><gridBefore val="1"/></trPr><tc>{Qc}</tc><tc>{$5}</tc></tr>` +
		`<tr><tc>{Qd}<tbl><tr><tc>{Qe}</tc><tc>{4}</tc></tr></tbl></tc><tc/></tr></tbl>`))
	f.Add(spelt(`<tbl><tr><tc><tcPr><vMerge val="restart"/></tcPr>{Qa}</tc><tc>{Qb}</tc><tc><tcPr><hMerge/></tcPr></tc>` +
		`</tr><tr><tc><tcPr><vMerge/></tcPr></tc><tc>{1}</tc><tc>{2}</tc></tr></tbl>`))
	path := regexp.MustCompile(`^document(/tbl/tr/tc)*/p/r/t$`)
	hides := regexp.MustCompile(`Merge|del|vanish|Font|name`)
	f.Fuzz(func(t *testing.T, body string) {
		checkTables(t, "a.docx", docxOf(t, body), len(body), markersAt("<document>"+body+"</document>", path, hides))
	})
}

func xlsxOf(t *testing.T, sheet, format string) string {
	var code strings.Builder
	_ = xml.EscapeText(&code, []byte(format)) // a builder takes all it is given
	return zipped(t, map[string]string{
		"_rels/.rels":         related("officeDocument", "book.xml"),
		"_rels/book.xml.rels": related("worksheet", "a.xml"),
		"book.xml":            `<workbook><sheets><sheet id="a"/></sheets></workbook>`,
		"a.xml":               "<worksheet>" + sheet + "</worksheet>",
		"sharedStrings.xml":   "<sst><si><t>Plan</t></si></sst>",
		"styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="` + code.String() + `"/></numFmts>` +
			`<cellXfs><xf/><xf numFmtId="164"/><xf numFmtId="14"/></cellXfs></styleSheet>`,
	})
}

func FuzzXLSX(f *testing.F) {
	const rows = `<row r="2"><c r="A2" t="s"><v>0</v></c><c r="B2" t="str"><v>Qa</v></c><c r="D2" t="str"><v>Qb</v></c>` +
		`</row><row hidden="1"><c t="str"><v>Qc</v></c><c s="1"><v>-1234.5</v></c><c r="D3" s="2"><v>45000</v></c></row>` +
		`<row r="5"><c t="inlineStr"><is><t>Plus</t></is></c><c t="str"><v>Qd</v></c><c><f>B3</f></c></row>`
	f.Add(rows, `[$£-809]#,##0.00_);[Red](0.0%);"none"`)
	f.Add(rows+`<cols><col min="2" max="2" hidden="1"/></cols><mergeCells><mergeCell ref="B2:C3"/></mergeCells>`,
		"d mmm yyyy h:mm;# ?/8;0.0E+00")
	path := regexp.MustCompile(`^worksheet/row/c/v$`)
	hides := regexp.MustCompile(`merge|Font|name|(?s:inlineStr.*inlineStr)|="b"|</v>[^<]*<[^/]|<f[^>]*>[^<]*</f><v`)
	f.Fuzz(func(t *testing.T, sheet, format string) {
		words := markersAt("<worksheet>"+sheet+"</worksheet>", path, hides)
		checkTables(t, "a.xlsx", xlsxOf(t, sheet, format), len(sheet)+len(format), words)
	})
}

func pptxOf(t *testing.T, table, chart string) string {
	frame := func(content string) string {
		return "<graphicFrame><graphic><graphicData>" + content + "</graphicData></graphic></graphicFrame>"
	}
	shapes := frame("<tbl>"+table+"</tbl>") + frame(`<chart id="a"/>`)
	return zipped(t, map[string]string{
		"_rels/.rels":         related("officeDocument", "deck.xml"),
		"_rels/deck.xml.rels": related("slide", "1.xml"),
		"_rels/1.xml.rels":    related("chart", "chart.xml"),
		"deck.xml":            `<presentation><sldIdLst><sldId id="a"/></sldIdLst></presentation>`,
		"1.xml":               "<sld><cSld><spTree>" + shapes + "</spTree></cSld></sld>",
		"chart.xml":           "<chart>" + chart + "</chart>",
	})
}

func FuzzPPTX(f *testing.F) {
	cells := strings.NewReplacer("{", "<txBody>{", "}", "}</txBody></tc>").Replace
	const chart = `<ser><cat><pt idx="0"><v>Qx</v></pt><pt idx="1"><v>Qy</v></pt></cat>` +
		`<val><formatCode>0%</formatCode><pt idx="1"><v>0.25</v></pt></val></ser>`
	f.Add(spelt(cells(`<tr><tc rowSpan="2">{Qa}<tc gridSpan="2">{Qb}</tr><tr><tc>{Qc}<tc>{Qd}</tr>`+
		`<tr><tc>{Qe}<tc>{$5}<tc>{Qf}</tr>`)), chart)
	f.Add(spelt(cells(`<tr><tc gridSpan="2">{Qa}<tc hMerge="1"/></tr><tr><tc>{1}<tc>{2}</tr>`)), "")
	inTable, inChart := regexp.MustCompile(`^tbl/tr/tc/txBody/p/r/t$`), regexp.MustCompile(`^chart/ser/cat/pt/v$`)
	// Of two elements where the format has one, the second is not read.
	hides := regexp.MustCompile(`Merge|typeface|lvl|</t>[^<]*<[^/]|</v>[^<]*<[^/]|</txBody>[^<]*<[^/]|(?s:<cat.*<cat)`)
	f.Fuzz(func(t *testing.T, table, chart string) {
		words := slices.Concat(
			markersAt("<tbl>"+table+"</tbl>", inTable, hides), markersAt("<chart>"+chart+"</chart>", inChart, hides))
		checkTables(t, "a.pptx", pptxOf(t, table, chart), len(table)+len(chart), words)
	})
}

func TestOddTablesLoseNothing(t *testing.T) {
	t.Parallel()
	const grid = "<div role=row><div role=cell>Qa</div><div role=cell>1</div></div>"
	wide := func(cell string, n int) string { return "<tr>" + strings.Repeat(cell, n) }
	long := strings.Repeat("word ", 10_000)
	for name, source := range map[string]string{
		"a wide header over a shorter one": "<table>" + wide("<th>a", 300) + wide("<th>Qa", 2) + "<tr><td>1<td>2",
		"a wide header under a shorter":    "<table>" + wide("<th>a", 2) + wide("<th>b", 299) + "<th>Qa<tr><td>1<td>2",
		"a name twice in a header": "<table><thead><tr><td><th><h3>Solo</h3><p>$5 Qa<tr><td><th><h3>Solo</h3><p>$9 Qb" +
			"<tbody><tr><td>Seats<td>1",
		"rows deep within a table": "<div role=table>" + grid + "</div><div role=table>" + strings.Repeat("<div>", 9) + grid,
		"bare text in a row":       "<div role=table><div role=row>Qb<div role=cell>1</div><div role=cell>2</div></div>",
		"a caption within code":    "<pre><table><caption>Qa<tr><td>Qb<td>1</table>",
		"a table within code":      "<pre><table><tr><td>Qa\tQb<td>1<br>2</table>",
		"a long name that spans":   "<table><tr><td><th colspan=250>" + long + wide("<th>a", 251) + wide("<td>1", 251),
		"a span in every row":      "<table>" + wide("<td>a", 250) + strings.Repeat("<tr><td colspan=250>Qa b c<td>1", 500),
		"many tables of spans": strings.Repeat(
			"<table><tr><td colspan=200 rowspan=0>"+long[:200]+strings.Repeat("<tr><td>Qa", 25)+"</table>", 5),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mustExtract(t, "a.html", "", source)
			checkTables(t, "a.html", source, min(len(source), 5000), marker.FindAllString(source, -1))
		})
	}
}

func TestBareTextInARowMovesNoValue(t *testing.T) {
	t.Parallel()
	cells := strings.NewReplacer("[", "<span role=cell>", "]", "</span>")
	const header = "<div role=table><div role=row><span role=columnheader>Plan</span>" +
		"<span role=columnheader>Price</span><span role=columnheader>Seats</span></div><div role=row>"
	for row, want := range map[string]string{
		"[Team]*[$20][50]":                   "Team*\t$20\t50",
		"[Team]<div>$[20]</div>[50]":         "Team\t$20\t50",
		"[Team]$[20][50]":                    "Team\t$20\t50",
		"[Team]&#8203;[$20][50]":             "Team\t$20\t50",
		"[Team][$20] a month[50]":            "Team\t$20 a month\t50",
		"New: [Team][$20][50] at most":       "New: Team\t$20\t50 at most",
		"[Team][$20]12 months[50]":           "Team\t$20 12 months\t50",
		"2[5 teams][$20][50]":                "2 5 teams\t$20\t50",
		"[Team][$20]１２か月[50]":                "Team\t$20 １２か月\t50",
		"[Team][$1],200[50]":                 "Team\t$1,200\t50",
		"[Team][$20]<br>M users[50]":         "Team\t$20 M users\t50",
		"<br>Team[$20][50]":                  "Team\t$20\t50",
		"Team<br>Plus[$20][50]":              "Team Plus\t$20\t50",
		"[Team]<br>[50]":                     "Team\t\t50",
		"[Team]<hr role=cell>[50]":           "Team\t\t50",
		"[Team]<span></span> on request[50]": "Team\ton request\t50",
		"[Team]<img alt=Yes> add-on[50]":     "Team\tYes add-on\t50",
		"Team[$20][50]":                      "Team\t$20\t50",
		"Team[$20][50]<br>":                  "Team\t$20\t50",
		"Team<br>[50]":                       "Team\t\t50",
		"[Team]$20[50]*":                     "Team\t$20\t50*",
		"[Team]<s>$30</s> $20[50]":           "Team\t[struck out: $30] $20\t50",
		"[Team][20] € a month[50]":           "Team\t20 € a month\t50",
		"[Team] from $[20][50]":              "Team\tfrom $20\t50",
	} {
		p := mustExtract(t, "a.html", "", header+cells.Replace(row))
		if got := p.Blocks[len(p.Blocks)-1].Text; got != want {
			t.Errorf("%s is read as %q, want %q", row, got, want)
		}
	}
}

func TestBareTextKeepsTheColumnsOfATable(t *testing.T) {
	t.Parallel()
	markup := strings.NewReplacer("(", "<span role=columnheader>", ")", "</span>", "[", "<span role=cell>", "]", "</span>",
		" / ", "</div><div role=row>")
	const twoTicks = "<img role=cell aria-colspan=2 alt=Yes>"
	for rows, want := range map[string]string{
		"<br>(Free)(Pro) / Price[$0][$20]":                            "Price\t$0\t$20",
		"Plan(Free)(Pro) / Price[$0] a month[$20]":                    "Price\t$0 a month\t$20",
		"Plan(Free)(Pro) / Price*<br>per seat[$0][$20]":               "Price* per seat\t$0\t$20",
		"(Plan)(Free)(Pro)<br> / Price[$0][$20]<br>":                  "Price\t$0\t$20",
		"(Plan)(Free)(Pro)(Max) / [SSO]<br><br>[$20]":                 "SSO\t\t\t$20",
		"(Plan)(A)(B)(C) / [SSO]" + twoTicks + " in part[$9] a month": "SSO\tYes in part\tYes in part\t$9 a month",
	} {
		p := mustExtract(t, "a.html", "", "<div role=table><div role=row>"+markup.Replace(rows))
		if got := p.Blocks[len(p.Blocks)-1].Text; got != want {
			t.Errorf("%s is read as %q, want %q", rows, got, want)
		}
	}
}

func TestChartsLoseNoPoint(t *testing.T) {
	t.Parallel()
	const chart = `<ser><cat><pt idx="1"><v>Qa</v></pt><pt idx="0"><v>Qb</v></pt><pt idx="400"><v>Qc</v></pt></cat></ser>`
	body := pptxOf(t, "", chart)
	mustExtract(t, "a.pptx", "", body)
	checkTables(t, "a.pptx", body, len(chart), marker.FindAllString(chart, -1))
}

func TestAChartsQuartersKeepTheirYears(t *testing.T) {
	t.Parallel()
	const chart = `<ser><cat><lvl><pt idx="0"><v>Q3</v></pt><pt idx="1"><v>Q4</v></pt><pt idx="2"><v>Q1</v></pt></lvl>` +
		`<lvl><pt idx="0"><v>2025</v></pt><pt idx="2"><v>2026</v></pt></lvl></cat>` +
		`<val><pt idx="0"><v>7</v></pt><pt idx="1"><v>8</v></pt><pt idx="2"><v>9</v></pt></val></ser>`
	p := mustExtract(t, "a.pptx", "", pptxOf(t, "", chart))
	got := map[string]string{}
	for _, cell := range p.Cells(p.Blocks[len(p.Blocks)-1].Row) {
		got[cell.Text] = strings.Join(cell.Column, " ")
	}
	if got["7"] != "2025 Q3" || got["8"] != "2025 Q4" || got["9"] != "2026 Q1" {
		t.Errorf("the values stand under %q", got)
	}
}

func TestAMergeInAWideSheetMovesNoValue(t *testing.T) {
	t.Parallel()
	var names string
	for i := range 300 {
		names += `<c t="str"><v>` + markerOf(i) + "</v></c>"
	}
	const values = `<c><v>1</v></c><c r="KK2"><v>2</v></c><c r="KN2"><v>3</v></c>`
	sheet := "<row>" + names + "</row><row>" + values + `</row><mergeCells><mergeCell ref="KK2:KM2"/></mergeCells>`
	p := mustExtract(t, "a.xlsx", "", xlsxOf(t, sheet, ""))
	cells := p.Cells(p.Blocks[len(p.Blocks)-1].Row)
	if last := cells[len(cells)-1]; last.Text != "3" || !slices.Equal(last.Column, []string{markerOf(299)}) {
		t.Errorf("the last cell is %+v", last)
	}
}

func TestSmallSourcesOfHugeTablesAreRefused(t *testing.T) {
	t.Parallel()
	var points strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&points, `<ser><val><pt idx="%d"><v>1</v></pt></val></ser>`, i)
	}
	for name, body := range map[string]string{
		"a.md":   strings.Repeat("|a", 1100) + "\n" + strings.Repeat("|-", 1100) + strings.Repeat("\nb", 1100),
		"a.pptx": pptxOf(t, "", points.String()),
	} {
		_, err := extract.Page(name, "", []byte(body))
		if !errors.Is(err, extract.ErrTooLarge) || !strings.Contains(err.Error(), "counting empty ones") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
