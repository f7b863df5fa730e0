"""The forms about people. Views save through the rules, so that the trail records each change."""
