// Command factcheck is a specialist that answers from a company's own records.
package main

import (
	"context"

	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

type query struct {
	Vendor string `json:"vendor" jsonschema:"the vendor's name"`
}

type verdict struct {
	Quote  string `json:"quote" jsonschema:"the sentence of the record that answers, or nothing"`
	Answer string `json:"answer"`
}

// lookup stands for a call to your own system. An empty name gets all records.
func lookup(_ context.Context, q query) (string, error) {
	const acme, birch = "Acme has been our supplier since 2019. We pay Acme $12 per seat per month.", "Birch failed our audit in March 2025."
	return map[string]string{"Acme": acme, "Birch": birch, "": acme + "\n" + birch}[q.Vendor], nil
}

func check(ctx context.Context, t *workers.Task) (res workers.Result, err error) {
	record, err := workers.Call[string](ctx, t, "lookup", query{t.Brief.GetSubject().GetName()})
	if err != nil {
		return res, err
	}
	for _, aspect := range t.Brief.Aspects {
		v, err := workers.AskJSON[verdict](ctx, t, workers.Prompt{System: "Answer from the record alone.", User: aspect.Question + "\n" + workers.Fence(record)}, nil)
		if err != nil {
			return res, err
		}
		f := &forayv1.Finding{Aspect: aspect.Question, Status: forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND}
		if v.Quote != "" {
			quote, err := t.Cite(ctx, "tool:lookup", record, v.Quote)
			if err != nil {
				return res, err
			}
			f = &forayv1.Finding{Aspect: aspect.Question, Value: v.Answer, Evidence: []*forayv1.Evidence{quote}}
		}
		res.Findings = append(res.Findings, f)
	}
	return res, nil
}

var spec = workers.Spec{
	Kind:        "factcheck",
	Description: "Checks a claim about a vendor against our own purchasing records.", // the planner reads this
	Tools:       []workers.Tool{workers.NewTool("lookup", "Get our record of a vendor.", lookup)},
	Run:         check,
}

func main() { workers.Main(spec) }
