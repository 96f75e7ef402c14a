"""A rating experiment, as a folder of plain files over jsPsych."""
