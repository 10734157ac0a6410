package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// fieldLabels names the fields that a refusal can point to, as the form does.
var fieldLabels = map[string]string{
	"goal": "Goal", "list": "Subjects", "file": "Uploaded list", "find": "Find subjects", "most": "Most subjects",
	"question": "Questions", "us": "Your own product", "watch": "What to watch for", "keep": "Research",
	"cost": "Cost", "tokens": "Tokens", "tool_calls": "Tool calls", "time": "Time", "name": "Name of the run",
	"sources": "Sources", "allow": "Read only", "deny": "Never read", "max_age": "Leave out pages older than",
	"language": "Language", "deliver": "Send the results", "repeat": "Schedule",
}

// fieldError is a fault in what was typed into one field.
type fieldError struct {
	// field is its name, and row its place among those of that name.
	field string
	row   int
	cause error
}

func (e fieldError) Error() string {
	name := fieldLabels[e.field]
	if e.field == "detail" {
		name = fmt.Sprint("Question ", e.row+1)
	}
	return name + ": " + strings.TrimPrefix(plainly(e.cause), name+": ")
}

// inField marks an error as the fault of a field. It leaves nil alone.
func inField(field string, err error) error {
	if err == nil {
		return nil
	}
	return invalid(fieldError{field: field, cause: err})
}

// refuse shows the form again, if the fault is in what was typed.
func (f *studyForm) refuse(err error) error {
	if connect.CodeOf(err) != connect.CodeInvalidArgument {
		return err
	}
	f.Problem = f.explain(err)
	if fault, ok := errors.AsType[fieldError](err); ok {
		f.Field = fault.field
		f.Row = fault.row
	}
	return f.draw(http.StatusBadRequest)
}

// locate names the field for which the service has refused a study, if one is at fault by itself. The service
// holds the rules, such as the operator's ceilings and folders, so it is asked about each field in turn.
func (v *visit) locate(st *forayv1.Study, refusal error) error {
	if _, named := errors.AsType[fieldError](refusal); named || connect.CodeOf(refusal) != connect.CodeInvalidArgument {
		return refusal
	}
	limits := cmp.Or(st.Limits, &forayv1.Limits{})
	for _, part := range []struct {
		field string
		study *forayv1.Study
	}{
		{"", &forayv1.Study{}},
		{"goal", &forayv1.Study{Goal: st.Goal}},
		{"list", &forayv1.Study{Subjects: st.Subjects}},
		{"find", &forayv1.Study{Find: st.Find}},
		{"question", &forayv1.Study{Aspects: st.Aspects}},
		{"us", &forayv1.Study{Subjects: st.Subjects, Find: st.Find, Us: st.Us}},
		{"watch", &forayv1.Study{Watch: st.Watch}},
		{"sources", &forayv1.Study{Sources: st.Sources}},
		{"deny", &forayv1.Study{Rules: st.Rules}},
		{"language", &forayv1.Study{Language: st.Language}},
		{"deliver", &forayv1.Study{Deliver: st.Deliver}},
		{"cost", &forayv1.Study{Limits: &forayv1.Limits{CostMicros: limits.CostMicros}}},
		{"tokens", &forayv1.Study{Limits: &forayv1.Limits{Tokens: limits.Tokens}}},
		{"tool_calls", &forayv1.Study{Limits: &forayv1.Limits{ToolCalls: limits.ToolCalls}}},
		{"time", &forayv1.Study{Limits: &forayv1.Limits{Time: limits.Time}}},
	} {
		part.study.Goal = cmp.Or(part.study.Goal, "A trial of one field")
		_, err := v.ops.SubmitRun(v.ctx, &forayv1.SubmitRunRequest{Study: part.study, DryRun: true})
		if err == nil || plainly(err) != plainly(refusal) {
			continue
		}
		if part.field == "" { // it would refuse any study
			return refusal
		}
		return inField(part.field, refusal)
	}
	return refusal
}

// checkName refuses a name for a new run that is not one, or that a run has.
func (v *visit) checkName(name string) error {
	if name == "" {
		return nil
	}
	if name == service.Last {
		return inField("name", errors.New(`"last" stands for the latest run: choose another name`))
	}
	if err := service.CheckID(name); err != nil {
		return inField("name", err)
	}
	_, err := v.ops.GetRunPart(v.ctx, &forayv1.GetRunPartRequest{RunId: name})
	switch {
	case err == nil:
		return inField("name", fmt.Errorf("there is already a run named %q. Choose another name, or none", name))
	case connect.CodeOf(err) == connect.CodeNotFound:
		return nil
	}
	return err
}
