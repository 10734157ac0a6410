package office_test

import (
	"fmt"
	"strings"
	"testing"
)

func run(properties, text string) string {
	return fmt.Sprintf("<w:r><w:rPr>%s</w:rPr><w:t>%s</w:t></w:r>", properties, text)
}

func para(content ...string) string { return "<w:p>" + strings.Join(content, "") + "</w:p>" }

func tc(properties, text string) string {
	return "<w:tc><w:tcPr>" + properties + "</w:tcPr>" + para(run("", text)) + "</w:tc>"
}

func tr(content ...string) string { return "<w:tr>" + strings.Join(content, "") + "</w:tr>" }

func documentOf(t *testing.T, body ...string) []byte {
	return zipped(t, map[string]string{
		"_rels/.rels":                   relations("officeDocument", "/word/document2.xml"),
		"word/_rels/document2.xml.rels": relations("styles", "styles.xml", "footnotes", "notes.xml"),
		"word/document2.xml":            "<w:document><w:body>" + strings.Join(body, "") + "</w:body></w:document>",
		"word/styles.xml": `<w:styles><w:style w:styleId="Titre2"><w:name w:val="heading 2"/></w:style>
			<w:style w:styleId="Up"><w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style>
			<w:style w:styleId="Cents"><w:basedOn w:val="Up"/></w:style></w:styles>`,
		"word/notes.xml": `<w:footnotes><w:footnote w:id="7">` + para(run("", " Before tax.")) + `</w:footnote>
			<w:footnote w:id="8">` + para(run("", "Deleted with its mark.")) + `</w:footnote></w:footnotes>`,
	})
}

func TestDocumentText(t *testing.T) {
	t.Parallel()
	const raised, struck = `<w:vertAlign w:val="superscript"/>`, "<w:strike/>"
	box := "<w:txbxContent>" + para(run("", "In a box")) + "</w:txbxContent>"
	check(t, documentOf(t,
		para(`<w:pPr><w:pStyle w:val="Titre2"/></w:pPr>`, run("", "Pri"), run("", "ces")),
		para(run(struck, "$2"), run(struck, "0"), run(`<w:strike w:val="0"/>`, " $15"), run("<w:vanish/>", "secret")),
		para(run("", "$19"), run(`<w:rStyle w:val="Cents"/>`, "9"), run(raised, "5"), run("", " for 10"), run(raised, "6")),
		para(run(`<w:sz w:val="48"/>`, "7"), run(`<w:sz w:val="20"/>`, "50"), run(`<w:sz w:val="20"/>`, " €")),
		para(run("", "$40"), `<w:r><w:footnoteReference w:id="7"/></w:r>`),
		para(run("", "$"), `<w:del><w:r><w:delText>99</w:delText><w:footnoteReference w:id="8"/></w:r></w:del>`,
			"<w:ins>"+run("", "80")+"</w:ins>", "<w:moveFrom>"+run("", "0")+"</w:moveFrom>"),
		para(run("", "$60"), run(raised, "12")),
		para(run(raised, "12"), run("", "Typed by hand.")),
		para(run("", "Seats 5"), "<w:r><w:tab/></w:r>", run("", "100 GB")),
		para(run("", "It has:"), "<w:r><mc:Choice>"+box+"</mc:Choice><mc:Fallback>"+box+"</mc:Fallback></w:r>"),
		para(run("", "And also:")),
		para("<w:pPr><w:numPr/></w:pPr>", `<w:r><w:sym w:font="Wingdings" w:char="F0FB"/></w:r>`, run("", " Exports")),
	), `##Prices
[struck out: $20] $15
$19.95 for 10⁶
7.50 €
$40¹ {¹ Before tax.}
$80
$60[12] {¹² Typed by hand.}
¹² Typed by hand.
Seats 5 · 100 GB
It has:
In a box
And also:
✗ Exports {And also:}
¹ Before tax.`)
}

func TestDocumentTables(t *testing.T) {
	t.Parallel()
	const starts, continues, two = `<w:vMerge w:val="restart"/>`, "<w:vMerge/>", `<w:gridSpan w:val="2"/>`
	check(t, documentOf(t, "<w:tbl>",
		tr(tc(starts, "Depot"), tc(starts, "Model"), tc(two, "Hire")),
		tr(tc(continues, ""), tc(continues, ""), tc("", "Day"), tc("", "Week")),
		tr(tc(starts, "North"), tc("", "Small"), tc("", ""), "<w:sdt><w:sdtContent>"+tc("", "$90")+"</w:sdtContent></w:sdt>"),
		tr(tc(continues, ""), tc("", "Large"), tc(two, "Ask")),
		tr("<w:trPr><w:del/></w:trPr>", tc("", "Gone"), tc("", "Old"), tc("", "$1"), tc("", "$2")),
		tr(`<w:trPr><w:gridBefore w:val="2"/></w:trPr>`, tc("", "$70")),
		"</w:tbl><w:tbl>",
		tr(tc("", "Support"), tc("", "Email")),
		tr(tc("", "Region"), tc("", "Europe")),
		`</w:tbl><w:tbl><w:tblGrid><w:gridCol w:w="900"/><w:gridCol w:w="900"/>`,
		`<w:gridCol w:w="8"/><w:gridCol w:w="900"/></w:tblGrid>`,
		tr(tc("", "Part"), tc("", "Each"), tc(two, "Box")),
		tr(tc("", "Belt"), tc(two, "$4"), tc("", "$30")),
		"</w:tbl>",
	), `Depot|Model|Hire / Day|Hire / Week
> North|Small||$90
> North|Large|Ask|Ask
> ||$70|
Support|Email
Region|Europe
Part|Each|Box
> Belt|$4|$30`)
}

func TestTextBoxesOfMarginsAndNotes(t *testing.T) {
	t.Parallel()
	boxed := func(text string) string {
		return para("<w:r><w:txbxContent>", para(run("", text)), "</w:txbxContent></w:r>")
	}
	body := para(run("", "$40"), `<w:r><w:footnoteReference w:id="1"/></w:r>`)
	check(t, zipped(t, map[string]string{
		"word/document.xml":  "<w:document>" + body + "</w:document>",
		"word/footnotes.xml": `<w:footnotes><w:footnote w:id="1">` + boxed("Before tax.") + "</w:footnote></w:footnotes>",
		"word/header.xml":    "<w:hdr>" + para(run("", "Rates")) + boxed("until May") + "</w:hdr>",
	}), "$40¹ {¹ Before tax.}\n¹ Before tax.\nRates until May")
}
