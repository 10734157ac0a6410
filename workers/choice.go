package workers

import (
	"fmt"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// equippedFor returns the worker with the models that a task's study chose
// among those of the process. A choice that this process lacks is left aside,
// since the kinds of one pool may have different models.
func (w *Worker) equippedFor(task *forayv1.Task) *Worker {
	if task.Model == "" {
		return w
	}
	equipped, models := *w, *w.cfg.Models
	equipped.cfg.Models = &models
	if task.Model == forayv1.NoModel {
		models.strong, models.small, models.fallbacks = nil, nil, nil
	}
	w.cfg.Models.each(func(alias string, m *model) {
		if m != models.embedding && (alias == task.Model || m.Model() == task.Model) {
			if models.small == models.strong {
				models.small = m
			}
			models.strong = m
		}
	})
	return &equipped
}

// unpriced refuses a money cap that these models could not keep. The
// orchestrator does so first, unless it had not yet heard of this worker.
func (ms *Models) unpriced(task *forayv1.Task) (err error) {
	ms.each(func(_ string, m *model) {
		if _, known := m.Price(); task.NeedsPrice && !known {
			err = fmt.Errorf("a money cap needs the price of %s (start the workers with --price)", m.Model())
		}
	})
	return err
}
