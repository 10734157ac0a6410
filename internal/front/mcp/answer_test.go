package mcp

import (
	"context"
	"testing"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// answering is an API that notes the keys of the answers that it is given.
type answering struct {
	oneRun
	keys map[string]bool
}

func (a answering) AnswerWait(_ context.Context, req *forayv1.AnswerWaitRequest) (*forayv1.AnswerWaitResponse, error) {
	a.keys[req.IdempotencyKey] = true
	return &forayv1.AnswerWaitResponse{}, nil
}

func TestTheSameAnswerToAnotherQuestionIsNoRepeat(t *testing.T) {
	api := answering{oneRun{run: largeRun()}, map[string]bool{}}
	for _, id := range []string{"w1", "w1", "w2"} {
		if _, err := (Server{API: api}).answer(t.Context(), answerArgs{QuestionID: id, Answer: "yes"}); err != nil {
			t.Fatal(err)
		}
	}
	if len(api.keys) != 2 {
		t.Errorf("two questions were answered under the keys %v", api.keys)
	}
}
