package changes

import (
	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/value"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Differ reports whether Between would list a cell.
func Differ(before, after *forayv1.Finding) bool { return changeOf(before, after) != nil }

// Confirms reports whether research has found the value that a user pinned.
func Confirms(found, pinned *forayv1.Finding) bool {
	if equal, typed := value.Same(found.TypedValue, pinned.TypedValue); typed {
		return equal
	}
	return answered(found) && wordingOf(found.Value).equals(wordingOf(pinned.Value))
}

// Correction is the change of a cell whose new value a user has rejected, and pinned another in its place.
func Correction(before, pinned *forayv1.Finding) *forayv1.Change {
	c := shown(before, pinned)
	c.Kind = forayv1.ChangeKind_CHANGE_KIND_CORRECTION
	return c
}

// FromPin is the change of a cell whose earlier value a user had corrected, or nil if research now agrees with them.
func FromPin(pinned, after *forayv1.Finding) *forayv1.Change {
	if Confirms(after, pinned) {
		return nil
	}
	before := proto.CloneOf(pinned)
	before.SourceChanged = false
	return shown(before, after)
}
