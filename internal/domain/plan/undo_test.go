package plan

import (
	"fmt"
	"reflect"
	"strings"

	"google.golang.org/protobuf/proto"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// conflict takes back a batch, as after a lost append, and goes on with that state.
func (w *world) conflict(r *replica, b *Batch) {
	if !b.Undo() {
		*r = replica{}
		w.met["conflict with a fold"]++
		return
	}
	w.met["conflict undone"]++
}

// checkUndo requires that a batch which is taken back leaves no trace, in any field.
func (w *world) checkUndo(decide func(*Batch)) {
	s := foldInto(&State{}, w.log)
	b := s.Begin(w.env)
	b.undo.saveState(s) // Advance tidies the queues before its first event
	decide(b)
	b.Expire()
	b.Advance()
	events := b.Events
	if !b.Undo() {
		return
	}
	fresh := foldInto(&State{}, w.log)
	if at, differs := difference(reflect.ValueOf(s), reflect.ValueOf(fresh), map[uintptr]bool{}); differs {
		w.fail("State%s differs after undoing %v", at, events)
	}
}

// anyChange reports the results that are waiting, and may add what a person does.
func (w *world) anyChange(b *Batch) {
	for _, r := range w.results {
		b.Report(proto.CloneOf(r))
	}
	switch w.rng.IntN(8) {
	case 0:
		_ = b.Steer("more", "u")
	case 1:
		_ = b.Cancel("u")
	case 2:
		_ = b.Pause("u")
	case 3:
		_ = b.Pin(&forayv1.Pin{Subject: "S1", Aspect: "a", Value: "v"})
	default:
		w.answer(b)
	}
}

// difference returns the path to the first place where two values differ. Unlike
// reflect.DeepEqual, it takes nil for empty, and skips what protobuf caches in a message.
func difference(a, b reflect.Value, seen map[uintptr]bool) (path string, differs bool) {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return "", a.IsValid() || b.IsValid()
	}
	switch a.Kind() {
	case reflect.Pointer:
		if !a.IsNil() && seen[a.Pointer()] {
			return "", false
		}
		seen[a.Pointer()] = true
		return difference(a.Elem(), b.Elem(), seen)
	case reflect.Interface:
		return difference(a.Elem(), b.Elem(), seen)
	case reflect.Struct:
		generated := strings.Contains(a.Type().PkgPath(), "proto")
		for i := range a.NumField() {
			field := a.Type().Field(i)
			if generated && !field.IsExported() {
				continue
			}
			if path, differs := difference(a.Field(i), b.Field(i), seen); differs {
				return "." + field.Name + path, true
			}
		}
		return "", false
	case reflect.Slice, reflect.Array:
		for i := range min(a.Len(), b.Len()) {
			if path, differs := difference(a.Index(i), b.Index(i), seen); differs {
				return fmt.Sprintf("[%d]%s", i, path), true
			}
		}
		return "", a.Len() != b.Len()
	case reflect.Map:
		for _, key := range a.MapKeys() {
			if path, differs := difference(a.MapIndex(key), b.MapIndex(key), seen); differs {
				return fmt.Sprintf("[%v]%s", key, path), true
			}
		}
		return "", a.Len() != b.Len()
	}
	return "", !a.Equal(b)
}
