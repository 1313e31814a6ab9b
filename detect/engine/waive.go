package engine

import (
	"cmp"

	"canids/detect"
)

// waivesFrame comes before the gate, so that what is let pass is no proof against anything else.
func (j *judge) waivesFrame(x *exhibit, r ruling) bool {
	suppressor := j.options.Suppressor
	return suppressor != nil && suppressor.WaivesFrame(&x.frame, cmp.Or(x.Convicted, r.kind)) || j.tolerances.WaivesFrame(&x.frame, x.accepted)
}

func (j *judge) waivesFinding(finding *detect.Finding) bool {
	suppressor := j.options.Suppressor
	return suppressor != nil && suppressor.WaivesFinding(finding) || !finding.Guessed && j.tolerances.WaivesFinding(finding)
}
