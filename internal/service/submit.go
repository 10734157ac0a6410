package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/domain/study"
	"github.com/foray/foray/internal/engine"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const maxNotices = 100

func (s *operations) SubmitRun(ctx context.Context, req *forayv1.SubmitRunRequest) (*forayv1.SubmitRunResponse, error) {
	if err := s.checkSources(req.Study); err != nil {
		return nil, err
	}
	sub := engine.Submission{
		ID: req.RunId, Study: req.Study, Since: req.Since, NoMemory: req.NoMemory, Notices: req.Notices,
	}
	if sub.ID == "" && req.IdempotencyKey != "" {
		sub.ID = fmt.Sprintf("key-%.10x", sha256.Sum256([]byte(callerOf(ctx).Name+" "+req.IdempotencyKey)))
	}
	return s.submit(ctx, sub, req.DryRun)
}

func (s *operations) ForkRun(ctx context.Context, req *forayv1.ForkRunRequest) (*forayv1.ForkRunResponse, error) {
	if err := cmp.Or(engine.CheckID(req.RunId), s.checkFoldersOfPart(req.Changes)); err != nil {
		return nil, err
	}
	sub := engine.Submission{
		ID: req.NewRunId, From: req.RunId, Study: req.Changes, Steer: req.Steer,
		Since: req.Since, NoMemory: req.NoMemory, Notices: req.Notices,
	}
	res, err := s.submit(ctx, sub, req.DryRun)
	return &forayv1.ForkRunResponse{Run: res.Run, Existed: res.Existed, Estimate: res.Estimate}, err
}

// submit starts a run for the caller, or only previews it. The response is never nil.
func (s *operations) submit(
	ctx context.Context, sub engine.Submission, dryRun bool,
) (res *forayv1.SubmitRunResponse, err error) {
	sub.ID = cmp.Or(sub.ID, engine.NewID(""))
	sub.User = callerOf(ctx).Name
	sub.Labels = s.labels(callerOf(ctx))
	sub.Notices = bounded(sub.Notices)
	res = &forayv1.SubmitRunResponse{}
	if dryRun {
		res.Run, res.Estimate, err = s.engine.Preview(ctx, sub)
		return res, err
	}
	err = s.engine.Submit(ctx, sub)
	res.Existed = errors.Is(err, engine.ErrExists)
	if err != nil && !res.Existed {
		return res, err
	}
	res.Run, err = s.engine.Summary(ctx, sub.ID)
	return res, err
}

// labels returns those of a run that c starts.
func (s *operations) labels(c Caller) map[string]string {
	if c.Via == "" {
		return s.cfg.Labels
	}
	labels := map[string]string{plan.LabelVia: c.Via}
	maps.Copy(labels, s.cfg.Labels)
	return labels
}

// bounded keeps a caller's notices from swelling a run's log.
func bounded(notices []string) (kept []string) {
	for _, text := range notices[:min(len(notices), maxNotices)] {
		kept = append(kept, fmt.Sprintf("%.500s", text))
	}
	if more := len(notices) - len(kept); more > 0 {
		kept = append(kept, fmt.Sprintf("Notices left out: %d.", more))
	}
	return kept
}

// HasSource reports whether a study can be researched without a web search.
func HasSource(st *forayv1.Study) bool {
	located := func(s *forayv1.Subject) bool { return s.Site != "" || s.Folder != "" }
	return len(st.GetSources())+len(st.GetTasks()) > 0 || st.GetRules().GetWikipedia() ||
		slices.ContainsFunc(st.GetSubjects(), located)
}

// checkSources refuses a study whose sources this process's workers could not find, or may not read.
func (s *operations) checkSources(st *forayv1.Study) error {
	if s.cfg.NeedsSource && st.GetFind() == nil && !HasSource(st) {
		return invalid(errors.New(
			"there is no source to read, and no web search is set up (give each subject its site, or add sources)"))
	}
	return s.checkFolders(st)
}

func (s *operations) checkFolders(st *forayv1.Study) error {
	if s.cfg.CheckFolder == nil || st == nil {
		return nil
	}
	st = proto.CloneOf(st)
	if _, err := study.Normalize(st); err != nil {
		return invalid(err)
	}
	for _, path := range study.Folders(st) {
		if err := s.cfg.CheckFolder(path); err != nil {
			return invalid(err)
		}
	}
	return nil
}

// checkFoldersOfPart is checkFolders for a study that only says what is to differ.
func (s *operations) checkFoldersOfPart(part *forayv1.Study) error {
	return s.checkFolders(&forayv1.Study{Goal: "part", Subjects: part.GetSubjects(), Sources: part.GetSources()})
}
