package render

import (
	"slices"

	"github.com/foray/foray/internal/domain/brief"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

type jsonBrief struct {
	Title         string        `json:"title"`
	Sections      []jsonSection `json:"sections"`
	OpenQuestions []string      `json:"open_questions"`
}

type jsonSection struct {
	Heading   string         `json:"heading"`
	Opening   bool           `json:"opening,omitempty"`
	Rival     string         `json:"rival,omitempty"`
	Sentences []jsonSentence `json:"sentences"`
}

type jsonSentence struct {
	Text      string   `json:"text"`
	Findings  []string `json:"findings"`
	Inference bool     `json:"inference"`
	Kind      string   `json:"kind"`
	Paragraph int32    `json:"paragraph"`
	Row       string   `json:"row,omitempty"`
	Column    string   `json:"column,omitempty"`
	Computed  []string `json:"computed,omitempty"`
}

type jsonDropped struct {
	Text   string `json:"text"`
	Reason string `json:"reason"`
}

func droppedJSON(d *forayv1.WrittenBrief_Dropped) jsonDropped { return jsonDropped{d.Text, d.Reason} }

// briefJSON returns nil if no sentence was written. Titles and headings are those of the report.
func briefJSON(run *forayv1.Run) (*jsonBrief, error) {
	sections := slices.DeleteFunc(slices.Clone(run.GetBrief().GetSections()),
		func(s *forayv1.BriefSection) bool { return s.Rival != "" && len(s.Sentences) == 0 })
	if len(sections) == 0 {
		return nil, nil
	}
	r, err := newReport(run)
	if err != nil {
		return nil, err
	}
	out := &jsonBrief{Title: r.Title, OpenQuestions: each(r.Open, r.name)}
	body := r.Sections
	for _, s := range sections {
		section := jsonSection{Opening: s.Opening, Rival: s.Rival}
		switch {
		case s.Rival != "":
			section.Heading = r.labels.format("against", run.Study.GetUs(), s.Rival)
		case s.Opening:
			section.Heading = r.Opening.Heading
		default:
			section.Heading = body[0].Heading
			body = body[1:]
		}
		section.Sentences = each(s.Sentences,
			func(sentence *forayv1.Sentence) jsonSentence { return sentenceJSON(s, sentence) })
		out.Sections = append(out.Sections, section)
	}
	return out, nil
}

func sentenceJSON(in *forayv1.BriefSection, s *forayv1.Sentence) jsonSentence {
	out := jsonSentence{
		Text: s.Text, Findings: list(brief.FindingIDs(in, s)), Inference: s.Kind != brief.Stated, Kind: sentenceKind(s),
		Paragraph: s.Paragraph, Row: s.Row, Column: s.Column,
	}
	for _, c := range s.Citations {
		if d := brief.DerivedOf(in, c); d != nil {
			out.Computed = append(out.Computed, d.Aspect+" | "+brief.Describe(d))
		}
	}
	return out
}
