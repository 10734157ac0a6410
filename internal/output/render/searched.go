package render

import "strings"

func (c *cell) wasSearched() bool { return c.finding.GetSearched() != nil }

func (s sheets) searchedColumns() []column {
	l := s.labels
	return []column{
		{s.Matrix.Corner, 22},
		{l["aspect"], 30},
		{l["status"], 15},
		{l["words_tried"], 36},
		{l["pages_read"], 60},
		{l["unread"], 60},
	}
}

// searchedRows says, for each cell without an answer, where one was looked for.
func (s sheets) searchedRows(yield func([]entry) bool) {
	address := func(p unreadPage) string { return p.URL }
	for _, c := range s.cells {
		if !c.wasSearched() {
			continue
		}
		read := append(each(c.Searched.Read, address), c.Searched.MoreRead)
		row := []entry{
			subjectEntry(c.Subject),
			{value: c.Aspect},
			{value: c.labels(), look: cellLook(c)},
			{value: c.Searched.Words},
			{value: strings.TrimSpace(strings.Join(read, "\n"))},
			{value: strings.Join(each(c.Searched.Unread, address), "\n")},
		}
		if !yield(row) {
			return
		}
	}
}
