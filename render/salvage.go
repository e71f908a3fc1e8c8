package render

import "context"

// Salvage is Highstate for lint and diff: beside the faults, it returns the
// states that compiled in spite of them. Those must never be applied.
func (r *Renderer) Salvage(ctx context.Context) ([]*Chunk, error) {
	h, err := r.gather(ctx, "", nil)
	if err != nil {
		return nil, err
	}
	h.resolve()
	placed := h.lowerAll()
	return sortChunks(placed), joinFaults(h.faults)
}
