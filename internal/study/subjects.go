package study

import (
	"errors"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// LoadSubjects reads a list of subjects.
func LoadSubjects(path string) ([]*forayv1.Subject, []string, error) {
	return nil, nil, errors.ErrUnsupported
}
