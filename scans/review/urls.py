from django.urls import include, path

from scans.review.views import bundle, cheque, corrections, keying, pull_list, together, unresolved

of_a_batch = [
    path("pull-list/", pull_list.show, name="pull_list"),
    path("give-count/", bundle.give_count, name="give_count"),
    path("help/", bundle.help_with, name="help_with"),
    path("release/", bundle.release, name="release"),
    path("leave-the-rest/", together.leave_the_rest, name="leave_the_rest"),
    path("undo/", together.undo, name="undo_together"),
    path("correct/", corrections.correct_several, name="correct_several"),
    path("repeats/<int:repeat_id>/correct/", corrections.set_aside_repeats, name="correct_repeats"),
    path("reopen-unresolved/", unresolved.reopen, name="reopen_unresolved"),
]
of_a_cheque = [
    path("", cheque.show, name="entry"),
    path("raw/", cheque.show_raw, name="raw"),
    path("correct/", cheque.correct, name="correct"),
    path("reopen/", cheque.reopen, name="reopen"),
    path("send-back/", cheque.send_back, name="send_back"),
    path("pick/", cheque.pick, name="pick"),
    path("to-paper/", cheque.send_to_paper, name="send_to_paper"),
    path("give-up/", unresolved.give_up, name="give_up"),
    path("put-back/", unresolved.put_back, name="put_back"),
]
urlpatterns = [
    path("review/", keying.work, name="review"),
    path("review/skip/", keying.skip, name="skip"),
    path("review/undo/", keying.undo, name="undo"),
    path("review/further/", bundle.further_cheques, name="further_cheques"),
    path("review/live/", bundle.poll, name="review_live"),
    path("declined/dismiss/", corrections.dismiss_declines, name="dismiss_declines"),
    path("pull-lists/", pull_list.show_all, name="pull_lists"),
    path("sure/", together.accept_sure, name="sure"),
    path("batches/<int:pk>/", include(of_a_batch)),
    path("batches/<int:pk>/entries/<int:position>/", include(of_a_cheque)),
]
