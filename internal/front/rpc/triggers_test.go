package rpc_test

import (
	"errors"
	"strings"
	"testing"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/app/node"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestOnlyAnAdminChangesAnothersSavedStudy(t *testing.T) {
	s := serve(t, policy{Tokens: tokens}, node.Config{HostedOnly: true})
	ctx := t.Context()
	save := func(token string) error {
		saved := &forayv1.SavedStudy{Name: "w", Study: s.study, Cron: "@yearly", User: "ops", LastRunId: "x"}
		_, err := s.as(token).SaveStudy(ctx, &forayv1.SaveStudyRequest{Saved: saved})
		return err
	}
	remove := func(token string) error {
		_, err := s.as(token).DeleteStudy(ctx, &forayv1.DeleteStudyRequest{Name: "w"})
		return err
	}
	if err := errors.Join(save("team-a"), save("team-a")); err != nil {
		t.Fatal(err)
	}
	for i, err := range []error{save("viewer"), save("team-b"), remove("viewer"), remove("team-b")} {
		if connect.CodeOf(err) != connect.CodePermissionDenied {
			t.Errorf("change %d: %v", i, err)
		}
	}
	list := must(s.as("viewer").ListStudies(ctx, &forayv1.ListStudiesRequest{})).Saved
	if len(list) != 1 || list[0].User != "team-a" || list[0].LastRunId != "" || list[0].NextAt.AsTime().YearDay() != 1 {
		t.Errorf("the saved studies are %v", list)
	}
	if err := remove("ops"); err != nil || connect.CodeOf(remove("ops")) != connect.CodeNotFound {
		t.Errorf("an admin's removal: %v", err)
	}
}

func TestASavedStudyIsCheckedAsASubmissionIs(t *testing.T) {
	refuse := func(string) error { return errors.New("outside the roots") }
	s := serve(t, policy{CheckFolder: refuse}, node.Config{HostedOnly: true})
	for want, change := range map[string]*forayv1.SavedStudy{
		"outside the roots":  {Study: s.study},
		"no worker has":      {Study: &forayv1.Study{Model: "openai/absent"}},
		"cannot name":        {Name: "a.b"},
		"it needs 5 fields":  {Cron: "0 9 * *"},
		"the hour cannot be": {Cron: "0 25 * * *"},
		"no time":            {Cron: "0 0 30 2 *"},
		"at least 5s":        {Cron: "@every 1s"},
		"--time-zone":        {Cron: "TZ=UTC"},
		"not a time zone":    {Cron: "@daily", TimeZone: "Local"},
		"latest or skip":     {Missed: 7},
	} {
		saved := &forayv1.SavedStudy{Name: "w", Study: &forayv1.Study{Goal: "g"}}
		proto.Merge(saved, change)
		_, err := s.as("").SaveStudy(t.Context(), &forayv1.SaveStudyRequest{Saved: saved})
		if connect.CodeOf(err) != connect.CodeInvalidArgument || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: %v, want %q", change, err, want)
		}
	}
	_, err := s.as("").SaveStudy(t.Context(), &forayv1.SaveStudyRequest{})
	if connect.CodeOf(err) != connect.CodeInvalidArgument {
		t.Errorf("an empty request: %v", err)
	}
}
